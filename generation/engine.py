"""What a writer needs from an engine."""

from dataclasses import dataclass
from typing import Protocol

from generation.request import Brief


@dataclass(frozen=True, eq=False)
class Job:
    """One round of drafts for one brief."""

    brief: Brief
    seed: int


@dataclass(frozen=True)
class Draft:
    text: str
    tokens: int
    steered_tokens: int
    merit: float
    """Higher is better. Comparable only among drafts for one brief."""
    off_mood: bool = False
    """The engine doubts that it has the mood asked for, and would like another try."""


class Engine(Protocol):
    @property
    def has_room(self) -> bool:
        """Whether it can start another job now."""

    def start(self, job: Job) -> None: ...

    def step(self) -> dict[Job, list[Draft]]:
        """Does a little work on all its jobs, and returns those that it finished."""
