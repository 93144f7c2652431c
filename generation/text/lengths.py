"""Limits on a note's length, and how a draft is cut down to one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from generation.text.mentions import missing_keywords
from generation.text.words import FUNCTION_WORDS, sentences, words

NO_LIMIT = 10_000
CHARACTERS_A_WORD = 6.3
_CLAUSE_END = re.compile(r"[,;:—]| (?:with|that|while|but) ")
_FEWEST_WORDS = 4


class Limit(NamedTuple):
    words: int = NO_LIMIT
    characters: int = NO_LIMIT

    @property
    def room(self) -> int:
        """In words, roughly, for an engine to aim by."""
        return min(self.words, int(self.characters / CHARACTERS_A_WORD))

    def holds(self, text: str) -> bool:
        """However a reader counts `full-bodied`."""
        if len(text) > self.characters:
            return False
        return len(text) <= self.words or max(len(words(text)), len(text.split())) <= self.words


def in_whole_sentences(text: str, limit: Limit, opening: str, keywords: Sequence[str]) -> str:
    """Drops sentences from the end until it fits, but none that holds the only use of a keyword."""
    kept, typed = sentences(text), len(sentences(opening)) if opening else 0
    for index in reversed(range(typed, len(kept))):
        rest = [*kept[:index], *kept[index + 1 :]]
        is_spare = len(" ".join(rest)) > len(opening) and not missing_keywords(
            " ".join(rest), keywords
        )
        if is_spare and not limit.holds(" ".join(kept)):
            kept = rest
    return " ".join(kept)


def at_a_clause(text: str, limit: Limit, opening: str) -> str:
    """The longest start of it that fits and ends where a clause does, or else the whole."""
    for end in reversed([found.start() for found in _CLAUSE_END.finditer(text, len(opening))]):
        said = words(start := text[:end].rstrip(",;:"))
        if (
            len(said) >= _FEWEST_WORDS
            and said[-1] not in FUNCTION_WORDS
            and limit.holds(f"{start}.")
        ):
            return f"{start}."
    return text
