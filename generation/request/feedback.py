"""The votes that a retrain or a palate learns from, and what comes of them. These cross HTTP, and
name no person or place."""

from typing import Literal

from pydantic import BaseModel

from generation.artifacts.taste import Taste

LIKED = 0.6
"""The least weight of votes, up less down, that makes a review a liked one."""


class Rated(BaseModel):
    """A review that people saw, with no typed words in it."""

    text: str
    subject: str
    family: str | None
    score: int
    engine: str
    votes: float
    """Up less down, with each person's weight capped."""
    votes_of_the_rest: float
    """The same without the busiest voter."""
    votes_without_each: tuple[float, ...] = ()
    """For a palate: the same without each of the busiest few in turn."""
    is_voted: bool = True
    """False if it got no thumb at all, where `votes` alone could also mean a tie."""
    weight: float
    """Below 1 for a workspace that would outweigh the others."""
    is_new: bool
    """Whether the active model has yet to learn from it."""
    pair: int | None = None
    """The two notes of a duel share a number. A vote for one is a vote against the other."""


class Feedback(BaseModel):
    model: str
    reviews: list[Rated]


class Palate(BaseModel):
    """What one workspace's votes show."""

    taste: Taste | None = None
    about: str
    """The taste in words, or why there is none."""


class RunState(BaseModel):
    state: Literal["running", "passed", "rejected", "failed", "cancelled"] = "running"
    share: float = 0.0
    remark: str = "Starting"
    """The stage that it is at, or why it ended as it did."""
    model: str | None = None
