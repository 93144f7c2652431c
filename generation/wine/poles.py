"""Traits with two poles, such as light and rich, of which a note should keep to one."""

from collections.abc import Iterable
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from generation.artifacts.catalogue import Sentiment
from generation.text.words import words
from generation.wine.tables import typed_table

# A mood takes a side before anything is said.
_MOOD_WORDS: dict[Sentiment, str] = {"negative": "awkward", "neutral": "", "positive": "elegant"}


class Poles(NamedTuple):
    """Sets of poles, with a bit for each."""

    own: int = 0
    opposite: int = 0


@cache
def poles_by_word() -> dict[str, Poles]:
    found: dict[str, Poles] = {}
    for trait, sides in enumerate(typed_table("poles").values()):
        for side, listed in enumerate(sides):
            for word in listed.split():
                own, opposite = found.get(word, Poles())
                found[word] = Poles(own | 1 << 2 * trait + side, opposite | 2 << 2 * trait >> side)
    return found


def poles_of(said: Iterable[str]) -> Poles:
    known = poles_by_word()
    each = [Poles(), *(known[word] for word in said if word in known)]
    return Poles(*(reduce(or_, bits) for bits in zip(*each, strict=True)))


def at_the_start(given: str, mood: Sentiment) -> Poles:
    """What the asker's own words and the mood have settled."""
    return poles_of(words(f"{given} {_MOOD_WORDS[mood]}"))


def takes_both_sides(text: str) -> bool:
    own, opposite = poles_of(words(text))
    return bool(own & opposite)
