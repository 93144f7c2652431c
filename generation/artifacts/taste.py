"""A crowd's taste: a linear model of which reviews get a thumb. It suggests a word to write about,
leans on the choice of words and on the length, and picks among drafts."""

import math
import random
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import AliasChoices, BaseModel, Field

from generation.artifacts.catalogue import SENTIMENTS, Sentiment
from generation.text.words import FUNCTION_WORDS, sentences, words

FAVOURITE = 1.5
"""The least log-odds of a word that clearly earns a thumb."""
_FILE = "taste.json"
_LEANING = 0.6
_MOST_LEANING = 3.5
_HINTS_TAKEN = 0.5
_MOST_HINTED = 0.75  # the rest leave room for people to find something else to like
_LOWEST_FLOOR, _HIGHEST_FLOOR = 0.75, 2.0


class Leanings(NamedTuple):
    """Nats to add to a piece of text, by how far the review has got."""

    first: float
    later: float
    sated: float
    """Once it has a favourite word. More of them would crowd it, and change its mood."""


class Taste(BaseModel):
    weights: dict[str, float] = {}
    intercept: float = 0.0
    favourites: dict[str, float] = {}
    """Each with the share of liked reviews that have it, commonest first."""
    suits: dict[Sentiment, dict[str, float]] = {}
    """From 0 to 1, how much at home each favourite is in a mood."""
    tone_offset: float = Field(0.0, validation_alias=AliasChoices("tone_offset", "flattery"))
    """How many points better than was asked for it makes a neutral review read."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A model that has learned from no votes has none."""
        path = folder / _FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json(), encoding="utf-8")

    @cached_property
    def key(self) -> str:
        """The same for equal tastes."""
        return self.model_dump_json()

    @cached_property
    def by_mood(self) -> dict[Sentiment, Self]:
        return {mood: self.in_mood(mood) for mood in SENTIMENTS}

    def in_mood(self, mood: Sentiment) -> Self:
        """However much people like "stunning", it has no place in a harsh review."""
        suits = self.suits.get(mood, {})
        by_stem = {stem(word): share**0.5 for word, share in reversed(suits.items())}
        return type(self)(
            weights={n: w * by_stem.get(n.removeprefix("^ "), 1) for n, w in self.weights.items()},
            intercept=self.intercept,
            favourites={word: self.favourites[word] * suits[word] for word in suits},
        )

    def scaled(self, factor: float) -> Self:
        """The same likes and dislikes, held more firmly."""
        weights = {name: factor * weight for name, weight in self.weights.items()}
        return self.model_validate(
            self.model_dump() | {"weights": weights, "intercept": factor * self.intercept}
        )

    def weight(self, word: str) -> float:
        return self.weights.get(stem(word), 0.0)

    def log_odds(self, text: str) -> float:
        found = features(text).items() if self.weights else ()
        return self.intercept + sum(self.weights.get(name, 0.0) * value for name, value in found)

    def liking(self, text: str) -> float:
        """From 0 to 1."""
        return (1 + math.tanh(self.log_odds(text) / 2)) / 2

    def hint(self, is_allowed: Callable[[str], bool], rng: random.Random) -> tuple[str, ...]:
        """A favourite word to write about, or none. One that few liked reviews have may be a
        fluke, and is seldom suggested."""
        shares = {w: share for w, share in self.favourites.items() if is_allowed(w)}
        chance = min(sum(shares.values()) / _HINTS_TAKEN, _MOST_HINTED)
        if rng.random() >= chance:
            return ()
        return tuple(rng.choices(list(shares), list(shares.values())))

    def aim(self, score: int, mood: Sentiment) -> float:
        """The score to write toward, for the text to read as the one asked for."""
        return score - self.tone_offset * (mood == "neutral")

    def fewest_words(self, usual: int) -> int:
        """Leaning alone cannot end a review below the usual floor, or keep one going for long."""
        factor = math.exp(self.length / 10) if abs(self.length) >= FAVOURITE else 1
        return round(usual * max(_LOWEST_FLOOR, min(factor, _HIGHEST_FLOOR)))

    def leanings(self, piece: str) -> Leanings:
        """The empty piece ends the review."""
        if piece in ("", "."):  # a longer review needs more sentences, not endless ones
            return Leanings(*[_nats(max(0, -self.length) if piece else -2 * self.length)] * 3)
        if piece[0] != " ":
            return Leanings(0.0, 0.0, 0.0)
        word = piece[1:].lower()
        name = "" if word in FUNCTION_WORDS else self._by_beginning.get(stem(word), "")
        odds, opening = (self.weights.get(n, 0.0) for n in (name, f"^ {stem(word)}"))
        sates = name in self._favourite_stems
        return Leanings(_nats(odds + opening), _nats(odds), 0.0 if sates else _nats(odds))

    @cached_property
    def length(self) -> float:
        """Above 0 if longer reviews are liked."""
        return self.weights.get("#length", 0.0) + self.weights.get("#sentences", 0.0) / 2

    @cached_property
    def _favourite_stems(self) -> set[str]:
        return set(map(stem, self.favourites))

    @cached_property
    def _by_beginning(self) -> dict[str, str]:
        """A long word is written in pieces, and only its first can be favoured."""
        stems = [name for name in self.weights if name.isalpha()]
        return {name[:end]: name for end in (4, 5, None) for name in stems}


def _nats(log_odds: float) -> float:
    return max(-_MOST_LEANING, min(_LEANING * log_odds, _MOST_LEANING))


def stem(word: str) -> str:
    return word.lower().removesuffix("s")[:6]


def features(text: str) -> dict[str, float]:
    stems = [stem(word) for word in words(text)]
    pairs = [f"{first} {second}" for first, second in zip(["^", *stems], stems, strict=False)]
    shape = {"#length": 3 * math.log((1 + len(stems)) / 35), "#sentences": len(sentences(text)) / 2}
    return dict.fromkeys(pairs[1:], 0.5) | dict.fromkeys([*stems, *pairs[:1]], 1.0) | shape
