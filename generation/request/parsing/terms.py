"""A request as a row of terms, and the tables of names that find them despite small typos."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from generation.text.keys import TOKEN, name_key, word_key

WINE_KINDS = ("subject", "origin", "nickname", "family", "style")
DESCRIPTORS = ("flavour", "adjective")
SMALL_WORDS = ("filler", "in", "and", "or", "for", "from", "suits", "request", "topic")
_BREAK = re.compile(r"[,;:!?()\[\]|—–]|\.\s|\s-|-\s")
_SUGGESTIONS = 3


class Token(NamedTuple):
    key: str
    text: str
    gap: str
    """The spaces and punctuation before it."""

    @property
    def follows_break(self) -> bool:
        return bool(_BREAK.search(self.gap))


def tokens_of(text: str) -> list[Token]:
    found = list(TOKEN.finditer(text))
    ends = [0, *(token.end() for token in found)]
    return [
        Token(word_key(token[0]), token[0], text[end : token.start()])
        for token, end in zip(found, ends, strict=False)
    ]


@dataclass(frozen=True)
class Term:
    kind: str
    """`unknown`, a kind from `words.MARKERS`, or a part of a request, such as `subject`."""
    value: str
    tokens: tuple[Token, ...] = ()
    typos: int = 0
    is_weak: bool = False
    """It is also an everyday word, so it gives way to any other reading."""

    @property
    def key(self) -> str:
        return " ".join(token.key for token in self.tokens)

    @property
    def follows_break(self) -> bool:
        return not self.tokens or self.tokens[0].follows_break

    def turned(self, kind: str, value: str | None = None) -> Term:
        return replace(self, kind=kind, value=self.value if value is None else value)


TAKEN = Term("taken", "")
"""Stands where something was taken out, and beyond both ends."""


def at(terms: Sequence[Term], index: int) -> Term:
    return terms[index] if 0 <= index < len(terms) else TAKEN


def after(terms: Sequence[Term], index: int) -> Term:
    """The next term, unless punctuation comes between."""
    return TAKEN if at(terms, index + 1).follows_break else terms[index + 1]


def before(terms: Sequence[Term], index: int) -> Term:
    return TAKEN if at(terms, index).follows_break else at(terms, index - 1)


def spelt(terms: Iterable[Term]) -> str:
    """As typed, with no punctuation that could make markup or a link of it."""
    tokens = [token for term in terms for token in term.tokens]
    joints = (token.gap if token.gap in ("-", "'") else " " for token in tokens)
    return "".join(joint + token.text for joint, token in zip(joints, tokens, strict=True))[1:]


class Names:
    def __init__(self, entries: Iterable[tuple[str, str, str]]) -> None:
        """Entries are (spelling, kind, value). For one spelling, or a tie, the first wins."""
        self.meanings: dict[str, tuple[str, str]] = {}
        for spelling, kind, value in entries:
            self.meanings.setdefault(name_key(spelling), (kind, value))
        # A slip rarely hits the first letter; a different word often does.
        self._by_initial: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        for key in filter(None, self.meanings):
            self._by_initial[key[0], key.count(" ")].append(key)

    def exactly(self, key: str, tokens: tuple[Token, ...]) -> Iterator[Term]:
        if key in self.meanings:
            yield Term(*self.meanings[key], tokens)

    def nearly(self, key: str, tokens: tuple[Token, ...]) -> Iterator[Term]:
        """With a typo or two, one of which may be a missing space."""
        allowed = 0 if len(key) < 5 else 1 if len(key) < 9 else 2
        for spaces in (len(tokens) - 1, len(tokens)) if allowed else ():
            spellings = self._by_initial.get((key[0], spaces), [])
            if near := process.extractOne(
                key, spellings, scorer=OSA.distance, score_cutoff=allowed
            ):
                yield Term(*self.meanings[near[0]], tokens, int(near[1]))

    def nearest(self, typed: str, likeness: int) -> list[str]:
        """`likeness` is the least that will do, out of 100."""
        found = process.extract(
            name_key(typed), list(self.meanings), scorer=fuzz.ratio, limit=12, score_cutoff=likeness
        )
        return list(dict.fromkeys(self.meanings[key][1] for key, _, _ in found))[:_SUGGESTIONS]
