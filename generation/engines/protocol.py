"""What a writer needs from an engine."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from generation.request.tasks import ResolvedRequest


@dataclass(frozen=True, eq=False)
class Job:
    """One round of drafts for one brief."""

    resolved: ResolvedRequest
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
    subject: str | None = None
    score: int | None = None
    """These two replace the brief's, for an engine whose job is to come up with them."""


class Engine(Protocol):
    @property
    def has_room(self) -> bool:
        """Whether it can start another job now."""

    def start(self, job: Job) -> None: ...

    def step(self) -> dict[Job, list[Draft]]:
        """Does a little work on all its jobs, and returns those that it finished."""


class OneAtATime(ABC):
    """An engine so quick that it does a whole job in one step."""

    _job: Job | None = None

    @property
    def has_room(self) -> bool:
        return self._job is None

    def start(self, job: Job) -> None:
        self._job = job

    def step(self) -> dict[Job, list[Draft]]:
        job, self._job = self._job, None
        return {job: self.write(job)} if job else {}

    @abstractmethod
    def write(self, job: Job) -> list[Draft]: ...
