"""Every name that the parser knows for one model, and the reading of a text into terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from generation.artifacts.lexicon import Lexicon
from generation.engines.registry import review_engines
from generation.request.parsing import words
from generation.request.parsing.numbers import is_vintage, measures
from generation.request.parsing.terms import SMALL_WORDS, Names, Term, Token, tokens_of
from generation.text.keys import listed, name_key
from generation.wine import spellings
from generation.wine.names import find_producer
from generation.wine.tables import is_wine, tables

type Entry = tuple[str, str, str]
"""A spelling, its kind and its value."""

_MOST_WORDS = 8
_MOST_WORDS_WITH_A_TYPO = 4
_FAMOUS = 200
_KNOWN_WELL = 10
_BEFORE_AN_AUTHOR = ("like", "of", "by", "as")


class Vocabulary:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.is_wine = lexicon, is_wine(lexicon)
        self.subject_rows = {name: subject.rows for name, subject in lexicon.subjects.items()}
        self.place_rows = {name: place.rows for name, place in lexicon.places.items()}
        if self.is_wine:
            self.subject_rows = {
                n: v.rows for n, v in tables().varieties.items()
            } | self.subject_rows
            self.place_rows = {n: p.rows for n, p in tables().places.items()} | self.place_rows
        subjects, places = _named("subject", self.subject_rows), _named("origin", self.place_rows)
        kinds: list[Entry] = [(family, "family", family) for family in lexicon.families]
        wine_words: list[Entry] = []
        if self.is_wine:
            # Nicknames come first: `cabernet` means the famous one, not the few rows so called.
            kinds = spellings.kinds_of_wine()
            subjects = [*spellings.nicknames("subject"), *subjects]
            own = [entry for entry in places if entry[2] in lexicon.places]
            places = [*own, *spellings.nicknames("origin"), *spellings.short_places(own), *places]
            wine_words = spellings.other_words()
        authors = sorted(lexicon.authors, key=lambda name: -lexicon.authors[name])
        self._authors = Names(
            (spelling, "author", name)
            for name in authors
            for spelling in (name, " ".join(name.split()[:2]), *name.split())
            if len(name_key(spelling)) > 2
        )
        self.subjects, self.places = Names(subjects), Names(places)
        # Typed alone, `cava` is a place, but `orange` and `turkey` are hardly ever meant as one.
        bare_places = [
            entry
            for entry in places
            if entry[0].lower() not in lexicon.ordinary or self.place_rows[entry[2]] >= _FAMOUS
        ]
        full_names = [
            (" ".join(name.split()[:2]), "author", name) for name in authors if " " in name
        ]
        self._words = Names(
            [*_grammar(), *kinds, *subjects, *bare_places, *full_names, *wine_words]
        )

    def path_of(self, place: str) -> Sequence[str]:
        known = self.lexicon.places.get(place) or tables().places[place]
        return known.path

    def read(self, text: str) -> list[Term]:
        terms, done = [], 0
        for kind, value, start, end in measures(text, self.lexicon.scale):
            terms += self.read_words(tokens_of(text[done:start]))
            gap = text[done:start].rstrip()[-1:]
            terms.append(Term(kind, value, (Token(value, text[start:end].strip(), f"{gap} "),)))
            done = end
        return terms + self.read_words(tokens_of(text[done:]))

    def read_words(self, tokens: Sequence[Token]) -> list[Term]:
        """The reading with the fewest unknown words, then typos, then terms."""
        costs, firsts = [(0, 0, 0)] * (len(tokens) + 1), list[Term]()
        for start in reversed(range(len(tokens))):
            options = [
                (_added(costs[start + len(t.tokens)], t), t) for t in self._at(tokens, start)
            ]
            costs[start], best = min(options, key=lambda option: option[0])
            firsts.append(best)
        firsts.reverse()
        terms, start = [], 0
        while start < len(tokens):
            terms.append(firsts[start])
            start += len(firsts[start].tokens)
        return terms

    def _at(self, tokens: Sequence[Token], start: int) -> Iterator[Term]:
        """Every term that could begin here, in order of preference and the longest first."""
        previous = [token.key for token in tokens[max(0, start - 2) : start]]
        tables = [self._words]
        if previous[-1:] == ["from"] or previous == ["from", "the"] or "(" in tokens[start].gap:
            tables.insert(0, self.places)
        elif previous and previous[-1] in _BEFORE_AN_AUTHOR:
            tables.insert(0, self._authors)
        for end in range(min(start + _MOST_WORDS, len(tokens)), start, -1):
            span = tuple(tokens[start:end])
            key = " ".join(token.key for token in span)
            found = [term for names in tables for term in names.exactly(key, span)]
            found += self._producer(key, span, tokens[end : end + 1])
            next_kind = self._words.meanings.get(
                "".join(t.key for t in tokens[end : end + 1]), ("",)
            )[0]
            if found and found[0].kind == "dish" and next_kind == "subject" and find_producer(key):
                found = [Term("producer", key, span)]  # Cupcake Moscato
            if not found and len(span) <= _MOST_WORDS_WITH_A_TYPO and self._may_be_misspelt(span):
                near = (term for names in tables for term in names.nearly(key, span))
                found = [term for term in near if self._is_often_typed(term, len(tables) > 1)]
            is_whole = not any(token.follows_break for token in span[1:])
            for term in found:
                if is_whole or (
                    term.kind in ("subject", "origin", "producer", "author") and not term.typos
                ):
                    is_named = tables[0] is self.places and term.kind == "origin"
                    yield term if is_named else self._weighed(term)
        key = tokens[start].key
        kind = "vintage" if is_vintage(key) else "number" if key.isdecimal() else "unknown"
        yield Term(kind, key, (tokens[start],))

    def _may_be_misspelt(self, span: tuple[Token, ...]) -> bool:
        """An ordinary word is never taken for a typo: `gravel` is not Graves."""
        keys = [token.key for token in span]
        is_odd = (k not in self.lexicon.ordinary and k not in self._words.meanings for k in keys)
        return any(is_odd) and not any(map(str.isdecimal, keys))

    def _is_often_typed(self, term: Term, is_announced: bool) -> bool:
        """Otherwise an unknown name would often be taken for some obscure one."""
        if term.kind in (*SMALL_WORDS, "aside", "opening", "ending", "not", "with", "without"):
            return len(term.key) > 7 and len(term.tokens) == 1 and term.typos == 1
        if term.kind == "origin":
            return is_announced or self.place_rows[term.value] >= _KNOWN_WELL
        return term.kind in ("subject", "nickname", "author", "engine") or len(term.key) > 5

    def _weighed(self, term: Term) -> Term:
        rows = {"subject": self.subject_rows, "origin": self.place_rows}.get(term.kind)
        if rows is None:
            return term
        is_obscure = rows[term.value] < _KNOWN_WELL and len(term.tokens) == 1
        is_ordinary = term.key in self.lexicon.ordinary and rows[term.value] < _FAMOUS
        return replace(term, is_weak=is_obscure or is_ordinary or bool(term.typos))

    def _producer(
        self, key: str, span: tuple[Token, ...], following: Sequence[Token]
    ) -> list[Term]:
        """`Cloudy Bay` is one wherever it stands, but `White Oak` only before a vintage."""
        if not self.is_wine or not (producer := find_producer(key)):
            return []
        kinds = [self._words.meanings.get(token.key, ("unknown",))[0] for token in span]
        telling = [kind for kind in kinds if kind not in SMALL_WORDS]
        is_named = {"unknown", "opening", "ending"} & {*kinds} and not key.isdecimal()
        is_named = is_named and (key not in self.lexicon.ordinary or producer.rows > 2)  # `ruby`
        if is_named or (
            len(telling) > 1 and any(is_vintage(t.key) or t.key == "nv" for t in following)
        ):
            return [Term("producer", key, span, is_weak=len(telling) < 2)]
        return []


def _added(cost: tuple[int, int, int], term: Term) -> tuple[int, int, int]:
    is_unknown = term.kind in ("unknown", "number", "vintage")
    return cost[0] + is_unknown, cost[1] + term.typos, cost[2] + 1


def _grammar() -> list[Entry]:
    lists: dict[str, Mapping[str, str]] = {
        "sentiment": {str(mood): spelt for mood, spelt in words.MOODS.items()},
        "tone": {str(mood): spelt for mood, spelt in words.TONES.items()},
        "engine": {e.name: ", ".join([e.name, *e.nicknames]) for e in review_engines()},
        "task": words.FORMS,
        **{kind: {"": spelt} for kind, spelt in words.MARKERS.items()},
    }
    return [
        (spelling, kind, value)
        for kind, values in lists.items()
        for value, spelt in values.items()
        for spelling in listed(spelt)
    ]


def _named(kind: str, rows: Mapping[str, int]) -> list[Entry]:
    return [(name, kind, name) for name in sorted(rows, key=lambda name: -rows[name])]
