"""Finds listed words in a text, however they are spelt, split, stretched or starred out.

Every way to read the text so far is followed at once, in one pass. The steps are cached, so
ordinary text costs one look-up a character.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from generation.guards.lookalikes import is_letter, readings

_BLANKS = "*#_"
_PLURALS = ("s", "z")
_ENDINGS = """
a ah al ally an as ation az e ed er ers es ez head heads hole ia ic ies in ing ion is ise ised ist
ize ized o or os ous s ted ter ting ty um us y z
"""
# A letter counts 2 as evidence of a word, a symbol 1 and a digit 0, so that `717` is a number.
# A word in pieces needs more, since `w/ 09` and `5.3 x` happen by chance.
_ENOUGH_WHOLE, _ENOUGH_SPLIT = 2, 3
# Steps and their readings. The caches are bounded by this, as a run of stars makes large steps.
_MOST_CACHED = 150_000


class _Reading(NamedTuple):
    """One way to read the latest characters as the beginning of a listed word."""

    letters: str = ""
    ending: bool = False  # The word is complete, and `letters` are those of its ending.
    evidence: int = 0
    split: bool = False
    mid_word: bool = False  # It began inside another word.
    open: bool = False  # The latest character was a gap or a blank, on which no word ends.


class _State(NamedTuple):
    readings: frozenset[_Reading] = frozenset()
    after_letter: bool = False
    after_digit: bool = False


class WordFinder:
    """`words` match whole, `stems` at the start of a word, and `fragments` anywhere.

    A match in pieces must start and end where words do, so `a bit chewy` holds none.
    """

    def __init__(self, words: Iterable[str], stems: Iterable[str], fragments: Iterable[str]):
        self._fragments = frozenset(fragments)
        self._stems = self._fragments.union(stems)
        self._words = frozenset(word + s for word in words for s in ("", *_PLURALS))
        self._endings = frozenset(_ENDINGS.split())
        self._next_in_word = _next_letters(self._words | self._stems)
        self._next_in_fragment = _next_letters(self._fragments)
        self._next_in_ending = _next_letters(self._endings)
        self._step = cache(self._read)
        self._shared = cache(_State)  # Equal states then compare by identity.
        self._cached = 0

    def ends(self, text: str) -> Iterator[int]:
        """The position just past each match in `visible` text."""
        state, step = _State(), self._step
        for position, character in enumerate(text + " "):
            state, ended_before, ends_here = step(state, character)
            if ended_before:
                yield position
            if ends_here:
                yield position + 1

    def _read(self, state: _State, character: str) -> tuple[_State, bool, bool]:
        letters = readings(character)
        in_word = is_letter(character)
        evidence = 2 if in_word else 0 if character.isdigit() else 1
        in_number = state.after_digit and character.isdigit()  # No word starts inside `2017`.
        after: set[_Reading] = set()
        for reading in (*state.readings, _Reading(mid_word=state.after_letter or in_number)):
            after.update(self._spell(reading, letters, evidence))
            if not reading.letters or reading.mid_word:
                continue
            if character in _BLANKS:
                blanked = self._spell(reading, self._following(reading), 0)
                after.update(each._replace(open=True) for each in blanked)
            if not in_word and not character.isdigit():
                after.add(reading._replace(split=True, open=True))
        ended_before = not (in_word or in_number) and any(map(self._is_word, state.readings))
        self._bound_caches(1 + len(after))
        state = self._shared(frozenset(after), in_word, character.isdigit())
        return state, ended_before, any(map(self._is_stem, after))

    def _bound_caches(self, added: int) -> None:
        self._cached += added
        if self._cached > _MOST_CACHED:
            self._step.cache_clear()
            self._shared.cache_clear()
            self._cached = 0

    def _spell(self, reading: _Reading, letters: Iterable[str], adds: int) -> Iterator[_Reading]:
        spelt, ending, evidence, split, mid_word, _ = reading
        more = min(evidence + adds, _ENOUGH_SPLIT)
        takes_ending = spelt in self._stems and not (ending or mid_word)
        for letter in letters:
            if letter in self._following(reading):
                yield _Reading(spelt + letter, ending, more, split, mid_word)
            if spelt.endswith(letter):
                yield reading._replace(open=False)
            if takes_ending and letter in self._next_in_ending[""]:
                yield _Reading(letter, True, evidence, split)

    def _following(self, reading: _Reading) -> str:
        if reading.ending:
            return self._next_in_ending.get(reading.letters, "")
        table = self._next_in_fragment if reading.mid_word else self._next_in_word
        return table.get(reading.letters, "")

    def _is_word(self, reading: _Reading) -> bool:
        if reading.mid_word or not _is_credible(reading):
            return False
        if reading.ending:
            return reading.letters in self._endings
        return reading.letters in self._words or reading.letters in self._stems

    def _is_stem(self, reading: _Reading) -> bool:
        listed = self._fragments if reading.mid_word else self._stems
        whole = not reading.split and not reading.ending
        return whole and reading.letters in listed and _is_credible(reading)


def _is_credible(reading: _Reading) -> bool:
    enough = _ENOUGH_SPLIT if reading.split else _ENOUGH_WHOLE
    return not reading.open and reading.evidence >= enough


def _next_letters(words: Iterable[str]) -> dict[str, str]:
    """A trie, as the letters that may follow each beginning."""
    following: dict[str, str] = {}
    for word in words:
        for length in range(len(word) - 1, -1, -1):
            known = following.get(word[:length], "")
            if word[length] not in known:
                following[word[:length]] = known + word[length]
            if known:
                break
    return following
