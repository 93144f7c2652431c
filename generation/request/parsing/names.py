"""Recognises names in a run of words, forgiving case, accents, nicknames and small typos."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from generation.artifacts.lexicon import Lexicon
from generation.engines.registry import review_engines
from generation.request.parsing import words
from generation.text.words import fold

_SUGGESTIONS = 3
_FAMOUS = 200


@dataclass(frozen=True)
class Term:
    kind: str
    """The `Request` field that it fills, or `filler`, or `unknown`."""
    value: str
    length: int = 1
    """How many typed words it covers."""
    typos: int = 0


class Names:
    def __init__(
        self, entries: Iterable[tuple[str, str, str]], ordinary: Container[str] = ()
    ) -> None:
        """Entries are (spelling, kind, value). For one spelling, or a tie, the first wins.
        An `ordinary` word is never taken for a typo: `gravel` is not Graves."""
        self._ordinary = ordinary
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
            elif phrase not in self._ordinary and (
                near := process.extractOne(
                    phrase,
                    self._spellings,
                    scorer=OSA.distance,
                    score_cutoff=_typos_allowed(phrase),
                )
            ):
                spelling, typos, _ = near
                # A slip rarely hits the first letter; a different word often does.
                if spelling[0] == phrase[0]:
                    yield Term(*self._meanings[spelling], length, int(typos))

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
    """The sets of names that the parser looks in, for one lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        subjects = sorted(lexicon.subjects, key=lambda name: -lexicon.subjects[name].rows)
        places = sorted(lexicon.places, key=lambda name: -lexicon.places[name].rows)
        authors = sorted(lexicon.authors, key=lambda name: -lexicon.authors[name])
        grammar = [
            *_spelt("sentiment", words.MOODS.items()),
            *(
                (word, "engine", e.name)
                for e in review_engines()
                for word in (e.name, *e.nicknames)
            ),
            *_spelt("task", words.FORMS.items()),
            *_spelt("filler", [("", words.FILLERS)]),
            *_named("family", lexicon.families, words.FAMILIES),
        ]
        named_subjects = _named("subject", subjects, words.SUBJECTS)
        named_places = _named("origin", places, words.PLACES)
        # People say Napa for Napa Valley, and Sonoma for Sonoma County.
        named_places += [(words.PLACE_ENDING.sub("", name), "origin", name) for name in places]
        self.subjects, self.places = Names(named_subjects), Names(named_places)
        self.authors = Names(
            (spelling, "author", name)
            for name in authors
            for spelling in (name, " ".join(name.split()[:2]), *name.split())
            if len(fold(spelling)) > 2
        )
        # Typed alone, `cava` is a place, but `orange` and `turkey` are hardly ever meant as one.
        bare_places = [
            (spelling, kind, name)
            for spelling, kind, name in named_places
            if spelling.lower() not in lexicon.ordinary or lexicon.places[name].rows >= _FAMOUS
        ]
        self.everything = Names([*grammar, *named_subjects, *bare_places], lexicon.ordinary)


def _spelt(kind: str, lists: Iterable[tuple[str, str]]) -> list[tuple[str, str, str]]:
    return [(spelling, kind, value) for value, listed in lists for spelling in listed.split(", ")]


def _named(kind: str, names: list[str], nicknames: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Nicknames come first: `cabernet` means the famous one, not the few rows filed under it."""
    known = [(name, listed) for name, listed in nicknames.items() if name in names]
    return [*_spelt(kind, known), *((name, kind, name) for name in names)]
