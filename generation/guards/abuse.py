"""Spots slurs, obscenity and sexual words, also in disguise, but not what only resembles them."""

import re
from functools import cache

from generation.guards.abuse_words import (
    FRAGMENTS,
    INNOCENT,
    INNOCENT_BEGINNINGS,
    INNOCENT_SPELT_OUT,
    STEMS,
    WORDS,
)
from generation.guards.lookalikes import visible
from generation.guards.word_finder import WordFinder

REFUSAL = "I won't write that. Try other words."

# The end of a contraction starts no word: `it's hit`.
_CONTRACTION = re.compile(r"['’](?<=[a-z]{2}.)(?=(?:s|t|d|ll|ve)\b)", re.IGNORECASE)
_FINDER = WordFinder(WORDS, STEMS, FRAGMENTS)


def is_abusive(text: str) -> bool:
    text = _CONTRACTION.sub("", visible(text))
    ends = set(_FINDER.ends(text))
    if ends:
        for phrase in _innocent().finditer(text):
            ends.difference_update(range(phrase.start() + 1, phrase.end() + 1))
    return bool(ends)


@cache
def _innocent() -> re.Pattern[str]:
    """Compiled on first need, as most texts have no match to excuse."""
    phrases = "|".join(INNOCENT).replace(" ", r"(?:[,.;:]?\s\s?|-)")
    spelt_out = "|".join(map(r"\W".join, sorted(INNOCENT_SPELT_OUT, key=len, reverse=True)))
    return re.compile(rf"\b(?:{phrases}|{spelt_out})\b|\b(?:{INNOCENT_BEGINNINGS})", re.IGNORECASE)
