import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.guards.checks import Guards
from generation.guards.copies import CopyFilter
from generation.request.resolved import ResolvedRequest
from generation.text.mentions import missing_keywords

REAL = [f"{first}{second}" for first in "bcdfgh" for second in ("at", "ot", "ut", "ip", "en", "ol")]
PINOT = ResolvedRequest(
    subject="Pinot Noir", origin=("US", "Oregon"), score=93, sentiment="positive"
)


@pytest.fixture(scope="module")
def guards(house):
    return Guards(house.lexicon, CopyFilter.build([]))


@pytest.mark.parametrize(
    "text",
    [
        "Pure and bright, this Oregon Pinot tastes of Meyer lemon and French oak.",
        "Structure is this Pinot Noir's strength. It's a fine Cru.",
        "Black cherry, black plum and smoked duck breast—a full-bodied wine.",
    ],
)
def test_good_writing_passes(guards, text):
    assert list(guards.faults(text, PINOT)) == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Ripe and full, with", "unfinished"),
        ("Ripe and full of.", "unfinished"),
        ("Ripe and <|endoftext|> full.", "marker"),
        ("Blackberry, blackberry and spice.", "stutter"),
        ("It has black cherry and black cherry.", "stutter"),
        ("It is ripe on the nose and ripe on the nose.", "stutter"),
        ("A blend with Cabernet Franc.", "foreign name"),
        ("Merlot adds weight.", "foreign name"),
        ("A fine Saint-Émilion.", "foreign name"),
        ("Another success from Silver Oak.", "foreign name"),
        ("It is ripe and flumberous.", "made-up word"),
    ],
)
def test_each_fault_is_caught(guards, text, fault):
    assert fault in list(guards.faults(text, PINOT))


def test_typed_words_face_only_the_abuse_guard(guards):
    opening = "Zorblax, Zorblax <3 from Château Merlot is"
    typed = PINOT.model_copy(update={"opening": opening, "keywords": ("moonbeams",)})
    assert list(guards.faults(f"{opening} ripe with moonbeams.", typed)) == []
    assert list(guards.faults(f"{opening} ripe.", typed)) == ["keyword missing"]
    rude = PINOT.model_copy(update={"opening": "This sh1t is"})
    assert list(guards.faults("This sh1t is ripe.", rude)) == ["abuse"]


@pytest.mark.parametrize(
    ("keyword", "text", "present"),
    [
        ("pepper", "Peppery.", True),
        ("cherry", "Dark cherries.", True),
        ("smoked meat", "A smoked-meat note.", True),
        ("crème brûlée", "Like creme brulee.", True),
        ("pear", "It appears pearly.", False),
        ("fig", "A fighter.", False),
    ],
)
def test_a_keyword_may_be_inflected(keyword, text, present):
    assert (not missing_keywords(text, [keyword])) == present


@given(start=st.integers(0, len(REAL) - 16), before=st.integers(0, 6))
def test_any_sixteen_copied_words_are_found_and_eleven_never(start, before):
    copies = CopyFilter.build([" ".join(REAL)])
    assert copies.copies("new " * before + ", ".join(REAL[start : start + 16]).upper())
    assert not copies.copies("new " * before + " ".join(REAL[start : start + 11]) + " new")
