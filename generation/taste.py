"""A crowd's taste: a linear model of which reviews get a thumb. It leans on the
choice of words, and picks among drafts."""

import math
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from generation.text import FUNCTION_WORDS, sentences, words

_FILE = "taste.json"
_LEANING = 0.6
_MOST_LEANING = 3.5


class Taste(BaseModel):
    weights: dict[str, float] = {}
    intercept: float = 0.0

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A model that has learned from no votes has none."""
        path = folder / _FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json(), encoding="utf-8")

    def log_odds(self, text: str) -> float:
        found = features(text).items() if self.weights else ()
        return self.intercept + sum(self.weights.get(name, 0.0) * value for name, value in found)

    def leaning(self, piece: str) -> float:
        """Nats to add to a piece of text as it is written. The empty piece ends the review."""
        length = self.weights.get("#length", 0.0) + self.weights.get("#sentences", 0.0) / 2
        if piece in ("", "."):
            odds = -length * (1 if piece else 2)
        elif piece[0] != " " or piece[1:].lower() in FUNCTION_WORDS:
            odds = 0.0
        else:
            odds = self._by_beginning.get(stem(piece[1:]), 0.0)
        return max(-_MOST_LEANING, min(_LEANING * odds, _MOST_LEANING))

    @cached_property
    def _by_beginning(self) -> dict[str, float]:
        """A long word is written in pieces, and only its first can be favoured."""
        begun = {
            name[:end]: w for name, w in self.weights.items() if name.isalpha() for end in (4, 5)
        }
        return begun | self.weights

    def liking(self, text: str) -> float:
        """From 0 to 1."""
        return (1 + math.tanh(self.log_odds(text) / 2)) / 2


def stem(word: str) -> str:
    return word.lower().removesuffix("s")[:6]


def features(text: str) -> dict[str, float]:
    stems = [stem(word) for word in words(text)]
    pairs = [f"{first} {second}" for first, second in zip(["^", *stems], stems, strict=False)]
    shape = {"#length": 3 * math.log((1 + len(stems)) / 35), "#sentences": len(sentences(text)) / 2}
    return dict.fromkeys(pairs[1:], 0.5) | dict.fromkeys([*stems, *pairs[:1]], 1.0) | shape
