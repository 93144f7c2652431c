"""How far a note's words point to each of the common grapes, as real reviews use them."""

from collections.abc import Iterable
from functools import cache

from generation.text.words import words
from generation.wine.tables import tables


def lead(text: str, grape: str, rivals: Iterable[str]) -> float:
    """The log-odds of this grape against its likeliest rival. Above 0, the note points to it."""
    said = set(words(text))

    def evidence(name: str) -> float:
        clues = tables().clues[name]
        return clues.bias + sum(clues.weights.get(word, 0.0) for word in said)

    return evidence(grape) - max(map(evidence, rivals))


def giveaways(text: str, grape: str, rivals: Iterable[str], most: int) -> list[str]:
    """The note's flavours and adjectives that favour this grape over its rivals, best first."""
    own, others = tables().clues[grape].weights, [tables().clues[name].weights for name in rivals]
    favour = {
        word: own.get(word, 0.0) - sum(other.get(word, 0.0) for other in others) / len(others)
        for word in words(text)
        if word in _tasting_words()
    }
    return [word for word in sorted(favour, key=lambda w: -favour[w]) if favour[word] > 0][:most]


@cache
def _tasting_words() -> frozenset[str]:
    listed = (*tables().descriptors["flavours"], *tables().descriptors["adjectives"])
    return frozenset(word for phrase in listed for word in words(phrase))
