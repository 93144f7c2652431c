"""What a writer needs from an engine."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from generation.artifacts.taste import Taste
from generation.errors import SommelierError
from generation.request.resolved import ResolvedRequest
from generation.request.results import Result, TokenTrace

if TYPE_CHECKING:
    from generation.engines.gpt2.attribute import Aim


@dataclass(frozen=True, eq=False)
class Job:
    """One round of drafts for one request."""

    resolved: ResolvedRequest
    seed: int
    taste: Taste = field(default_factory=Taste)
    strength: float = 1.0
    aims: tuple[Aim, ...] = ()
    """Attribute models to steer by, besides the score's."""
    trace: bool = False


@dataclass(frozen=True)
class Draft:
    text: str
    tokens: int
    steered_tokens: int
    merit: float
    """Higher is better. Comparable only among drafts for one request."""
    off_mood: bool = False
    """The engine doubts that it has the mood asked for, and would like another try."""
    trace: tuple[TokenTrace, ...] = ()


class Unavailable(SommelierError):
    """An engine cannot be loaded just now, and its stand-in should answer."""


class Answerer[Asked = Any](ABC):
    """An engine whose task has one answer, so that there are no drafts to pick among."""

    @abstractmethod
    def answer(self, request: Asked) -> Result: ...


class Engine(Protocol):
    """Writes drafts, maybe for many jobs at once."""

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
