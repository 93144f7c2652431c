import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generation.artifacts.folder import HOUSE, ModelFolder
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser

PARSER = Parser(ModelFolder(HOUSE).lexicon)
DESCRIPTORS = [
    *("plum", "black cherry", "yuzu", "wet slate", "firm tannins", "rose", "melon", "smoky"),
    *("crème brûlée", "great length", "orange peel", "quandong", "full-bodied", "bacon", "dry"),
]


@pytest.mark.parametrize(
    "text",
    [
        "malbec only plum, cocoa, violet",
        "Malbec ONLY Plum, Cocoa and Violet.",
        "2019 Catena Malbec, just plum & cocoa & violet",
        "only plum cocoa violet malbec",
        "only plum, cocoa, violet, 2019 Catena Malbec",
        'malbec only "plum", "cocoa", "violet"',
        "malbec with plum, cocoa and violet only",
        "malbec plum, cocoa, violet only",
        "malbec only plum, cocoa, violet (35 words max)",
        "malbec, exclusively plum、cocoa or violet",
        "malbec with nothing except plum, cocoa and violet",
        "malbec only 1. plum 2. cocoa 3) violet",
        "malbec only plum, cocoa, violet and nothing else",
        "malbec only plum, cocoa, violet etc.",
        "malbec only plum, cocoa, violet, cheap",
        "malbec (using only these flavours: plum; cocoa; violet) short",
        "a harsh note for a malbec, only mention hints of plum, some cocoa and violet notes please",
    ],
)
def test_a_list_is_read_however_it_is_typed(text):
    request = PARSER.parse(text)
    assert (request.wine.subject, request.only) == ("Malbec", ("plum", "cocoa", "violet"))
    assert not (request.keywords or request.set_aside or request.opening)


@pytest.mark.parametrize(
    ("text", "subject", "only"),
    [
        ("barolo only tar, sherry, leather", "Nebbiolo", ("tar", "sherry", "leather")),
        ("champagne only brioche, fine bubbles", "Champagne Blend", ("brioche", "fine bubbles")),
        ("napa only plum, cocoa, merlot", "Merlot", ("plum", "cocoa")),
        ("One and Only Merlot only plum, cocoa", "Merlot", ("plum", "cocoa")),
    ],
)
def test_the_wine_and_its_descriptors_are_told_apart(text, subject, only):
    request = PARSER.parse(text)
    assert (request.wine.subject, request.only) == (subject, only)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(DESCRIPTORS), min_size=2, max_size=10, unique=True))
def test_every_descriptor_is_kept_beside_a_mood_and_a_limit(descriptors):
    request = PARSER.parse(f"merlot only {', '.join(descriptors)}, negative, up to 160 characters")
    assert (request.only, request.sentiment) == (tuple(descriptors), "negative")
    assert request.longest == 160


@pytest.mark.parametrize(
    "line",
    [
        'malbec only plum, "wet slate"',
        'malbec only "plum, wet slate"',
        "malbec 'only plum, wet slate'",
    ],
)
def test_a_shells_quotes_keep_a_descriptor_whole(line):
    assert PARSER.parse_arguments(shlex.split(line)).only == ("plum", "wet slate")


@pytest.mark.parametrize(
    "text",
    [
        "merlot only kidding",
        "merlot only 20 words",
        "just a smoky, spicy syrah",
        "just give me a merlot with plum and cocoa",
        "only dry reds",
        "what goes with just mushrooms and cheese",
        "I only like sweet, fruity wines",
        'merlot "It has only plum, cocoa and"',
    ],
)
def test_only_in_another_sense_asks_for_no_list(text):
    assert PARSER.parse(text).only == ()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("malbec only plum", "2 to 10 descriptors"),
        ("malbec only plum, fig, tar, oak, mint, sage, rose, clove, cocoa, cedar, ash", "is 11"),
        ("malbec only plum, oak without oak", "both use"),
        ("poem malbec only plum, fig", "A poem cannot"),
    ],
)
def test_a_list_that_cannot_be_kept_is_refused(text, reason):
    with pytest.raises(SommelierError, match=reason):
        PARSER.parse(text)


def test_descriptors_are_typed_text_and_another_engine_is_set_aside():
    request = PARSER.parse("smoky merlot markov only plum, fig")
    assert (request.only, request.engine) == (("plum", "fig", "smoky"), "gpt2")
    assert request.set_aside == ("markov",)
    assert "fig" in request.typed_text
    assert not request.without_typed_text().only
