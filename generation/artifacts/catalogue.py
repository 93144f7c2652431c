"""What can be asked of a model: its subjects, places, authors and scale of scores."""

import random
from functools import cached_property
from typing import Literal, get_args

from pydantic import BaseModel

Sentiment = Literal["negative", "neutral", "positive"]
SENTIMENTS: tuple[Sentiment, ...] = get_args(Sentiment)


class Scale(BaseModel):
    low: int
    high: int
    moods: dict[Sentiment, tuple[int, int]]
    """The scores that each mood stands for, ends included."""
    typical: dict[Sentiment, tuple[int, int]]
    """The scores drawn when a request gives only a mood."""

    @property
    def is_stars(self) -> bool:
        return (self.low, self.high) == (1, 5)

    def draw(self, mood: Sentiment, rng: random.Random) -> int:
        """Each further point of praise is rarer, as among real reviews of wine."""
        low, high = self.typical[mood]
        if mood != "positive":
            return rng.randint(low, high)
        scores = range(low, high + 1)
        return rng.choices(scores, [(high + 1 - score) ** 2 for score in scores])[0]

    def sentiment(self, score: float) -> Sentiment:
        """The nearest mood, since some scores lie between two."""
        return min(
            SENTIMENTS,
            key=lambda mood: max(self.moods[mood][0] - score, score - self.moods[mood][1]),
        )


class Style(BaseModel):
    fewest_words: int = 20
    first_person: bool = False
    headline: bool = False
    """One phrase, written as a sentence and then given a title's capitals."""


class Subject(BaseModel):
    rows: int
    family: str | None = None
    origins: dict[str, int] = {}
    """Its commonest places, with their rows."""


class Place(BaseModel):
    rows: int
    path: tuple[str, ...]
    """Broad to narrow, ending with the place itself."""
    subjects: dict[str, int] = {}
    """Its commonest subjects, with their rows."""


class Catalogue(BaseModel):
    scale: Scale
    style: Style = Style()
    goes_by_keywords: bool = False
    """With no subjects to choose among, a request's own words say what it is about."""
    subjects: dict[str, Subject]
    places: dict[str, Place] = {}
    authors: dict[str, int] = {}

    @cached_property
    def subject_names(self) -> frozenset[str]:
        return frozenset(self.subjects)

    @cached_property
    def families(self) -> list[str]:
        return sorted({subject.family for subject in self.subjects.values() if subject.family})
