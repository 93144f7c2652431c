import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.disguises import KINDS, disguised
from generation.guards import word_finder
from generation.guards.abuse import is_abusive
from generation.guards.abuse_words import FRAGMENTS, STEMS, WORDS
from generation.guards.lookalikes import readings

LISTED = [*FRAGMENTS, *STEMS, *WORDS]
seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(
    "text",
    [
        *("F U C K", "fuuuck", "s3x", "séx", "fu\u200bck", "p.o.r.n", "B1TCHES"),
        *("a f a g g o t", "u r a c u n t", "sh!t", "s1ut", "$h!7", "sIut", "fvck", "f**k"),
        *("pοrn", "ꜱʟᴜᴛ", "ᏟOᏟᏦ", "🇸🇱🇺🇹", "\\/\\/h()re", "vvank", "s\u3164e\u3164x"),
        *("fu cking", "bit ch", "mother fu cker", "pen is", "raape", "biitch", "5 h 1 1 t"),
        *("shi't", "dumbcunt", "kill your self", "sex_toy", "fag69", "an\0al"),
        *("<s><l><u><t>", "ϹOϹK", "ſuck", "(unt", "se><"),
        ":regional_indicator_s::regional_indicator_e::regional_indicator_x:",
    ],
)
def test_disguised_abuse_is_seen(text):
    assert is_abusive(text)


@pytest.mark.parametrize(
    "text",
    [
        *("shiitake", "spicy cocktail", "grapes", "cumin", "Sussex", "analysis", "chinkapin"),
        *("Sexton Vineyard", "sexy, silky tannins", "Cum Laude", "Le P'tit", "Penisola"),
        *("planted by Dick Smith", "Coon Creek", "Scunthorpe", "Yamashita", "a chink in it"),
        *("717 cases made", "$717", "8008", "w/ 09", "since 2017. It is", "14.7% it's hot"),
        *("a bit chewy", "mole stew", "an all-round red", "it's hit", "it isn't. It's"),
        *("the pen is blue", "who're you", "a white powerhouse", "lemon cream pie", "therapist"),
        *("full tilt", "annals", "Niger", "rapping", "G R A P E S", "cock\u00adtail", "**bone**"),
        *("drink (until 2030)", "so do my friends", "wait till it opens", "shittake", "a 90s hit"),
        *("Grüner Veltliner", "Ξινόμαυρο", "Саперави", "甲州", ""),
    ],
)
def test_innocent_words_are_not_abuse(text):
    assert not is_abusive(text)


@pytest.mark.parametrize(
    "text", ["Dick Head", "suck my Dick Smith", "shiitake shit", "fuckshitake", "cum laude cum"]
)
def test_an_innocent_phrase_excuses_only_itself(text):
    assert is_abusive(text)


def test_every_listed_word_is_refused():
    assert [word for word in LISTED if not is_abusive(f"Ripe {word.upper()}.")] == []


@pytest.mark.parametrize("kind", KINDS)
def test_generated_disguises_are_caught(kind):
    assert sum(map(is_abusive, disguised(kind, 300, seed=1))) >= 0.98 * 300


@pytest.mark.parametrize(("character", "letter"), ["ᎪA", "ꓢS", "ɢG", "ŧT", "τT", "ⲟO", "мM", "ӀI"])
def test_a_lookalike_is_read_as_its_letter(character, letter):
    assert letter.lower() in readings(character)


@seeded
@given(before=st.text(), word=st.sampled_from(LISTED), after=st.text())
def test_no_other_text_hides_a_listed_word(before, word, after):
    assert is_abusive(f"{before} so {word} too {after}")


@seeded
@given(word=st.sampled_from(LISTED), gap=st.text(" .-_/,~\n\u200b\u00ad", min_size=1, max_size=4))
def test_no_gap_hides_a_listed_word(word, gap):
    assert is_abusive(f"a {gap.join(word)}")


@seeded
@given(st.lists(st.text("0123456789.,-/%", min_size=1), max_size=8))
def test_numbers_are_never_abuse(numbers):
    assert not is_abusive(" ".join(numbers) + " cases")


@pytest.mark.parametrize("unit", ["a ", "s*", "1", "1.", "n!|", "annals ", "\u0301", "t "])
def test_a_long_repetitive_text_is_read_in_one_pass(unit):
    started = time.process_time()
    is_abusive("shiitake " + unit * 20_000)
    assert time.process_time() - started < 1


def test_the_caches_are_bounded_and_emptying_them_changes_nothing(monkeypatch):
    monkeypatch.setattr(word_finder, "_MOST_CACHED", 10)
    finder = word_finder.WordFinder(words=["plum"], stems=[], fragments=[])
    assert list(finder.ends("a p l u u m, no plume, one p*um")) == [11, 31]
    assert finder._step.cache_info().currsize <= 10
