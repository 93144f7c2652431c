"""Recognises names in a run of words, forgiving case, accents, nicknames and small typos."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from bot.parsing import words
from generation.menu import Menu
from generation.text import fold

_SUGGESTIONS = 3


@dataclass(frozen=True)
class Term:
    kind: str
    """The `Request` field that it fills, or `filler`, or `unknown`."""
    value: str
    length: int = 1
    """How many typed words it covers."""
    typos: int = 0


class Names:
    def __init__(self, entries: Iterable[tuple[str, str, str]]) -> None:
        """Entries are (spelling, kind, value). For one spelling, or a tie, the first wins."""
        self._meanings: dict[str, tuple[str, str]] = {}
        for spelling, kind, value in entries:
            self._meanings.setdefault(fold(spelling), (kind, value))
        self._spellings = list(self._meanings)
        self._most_words = max((len(spelling.split()) for spelling in self._spellings), default=0)

    def read(self, typed: Sequence[str]) -> list[Term]:
        """The reading with the fewest unknown words, then typos, then names."""
        readings: list[list[Term]] = [[]]  # the best for each number of words from the end
        for start in reversed(range(len(typed))):
            options = [Term("unknown", typed[start]), *self.starting(typed[start:])]
            readings.append(min(([t, *readings[-t.length]] for t in options), key=_cost))
        return readings[-1]

    def starting(self, typed: Sequence[str]) -> Iterator[Term]:
        """Every name that the words begin with."""
        for length in range(1, min(len(typed), self._most_words) + 1):
            phrase = " ".join(typed[:length])
            if phrase in self._meanings:
                yield Term(*self._meanings[phrase], length)
            elif near := process.extractOne(
                phrase, self._spellings, scorer=OSA.distance, score_cutoff=_typos_allowed(phrase)
            ):
                spelling, typos, _ = near
                kind, value = self._meanings[spelling]
                # A slip rarely hits the first letter, and `grass` is not a slip for `gross`.
                if spelling[0] == phrase[0] and (kind == "subject" or len(phrase) > 5):
                    yield Term(kind, value, length, int(typos))

    def nearest(self, phrase: str) -> list[str]:
        found = process.extract(phrase, self._spellings, scorer=fuzz.ratio, limit=12)
        values = dict.fromkeys(self._meanings[spelling][1] for spelling, _, _ in found)
        return list(values)[:_SUGGESTIONS]


def _typos_allowed(phrase: str) -> int:
    return 0 if len(phrase) < 5 else 1 if len(phrase) < 9 else 2


def _cost(reading: list[Term]) -> tuple[int, int, int]:
    unknown = sum(term.kind == "unknown" for term in reading)
    return unknown, sum(term.typos for term in reading), len(reading)


class Vocabulary:
    """The sets of names that the parser looks in, for one menu."""

    def __init__(self, menu: Menu) -> None:
        subjects = sorted(menu.subjects, key=lambda name: -menu.subjects[name].rows)
        places = sorted(menu.places, key=lambda name: -menu.places[name].rows)
        authors = sorted(menu.authors, key=lambda name: -menu.authors[name])
        grammar = [
            *_spelt("sentiment", words.MOODS.items()),
            *_spelt("engine", words.ENGINES.items()),
            *_spelt("filler", [("", words.FILLERS)]),
            *_named("family", menu.families, words.FAMILIES),
        ]
        self.subjects = Names(_named("subject", subjects, words.SUBJECTS))
        self.places = Names(_named("origin", places, words.PLACES))
        self.authors = Names(
            (spelling, "author", name)
            for name in authors
            for spelling in (name, " ".join(name.split()[:2]), *name.split())
            if len(fold(spelling)) > 2
        )
        self.everything = Names(
            [
                *grammar,
                *_named("subject", subjects, words.SUBJECTS),
                *_named(
                    "origin", [p for p in places if p not in words.ONLY_AFTER_FROM], words.PLACES
                ),
            ]
        )


def _spelt(kind: str, lists: Iterable[tuple[str, str]]) -> list[tuple[str, str, str]]:
    return [(spelling, kind, value) for value, listed in lists for spelling in listed.split(", ")]


def _named(kind: str, names: list[str], nicknames: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Nicknames come first: `cabernet` means the famous one, not the few rows filed under it."""
    known = [(name, listed) for name, listed in nicknames.items() if name in names]
    return [*_spelt(kind, known), *((name, kind, name) for name in names)]
