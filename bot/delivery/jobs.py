"""What is queued: jobs for the worker, and the posts that show their results.

A job is one request. A post is one message, which shows one job or several. A job's result is
votable if the thumbs on its post count for it.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.chat.messages import Destination, Reply
from generation.request.results import Result
from generation.request.tasks import Request


@dataclass(frozen=True)
class Job:
    """A row of `requests`."""

    request: Request
    model: str
    votable: bool = True
    """For one job in a post at most."""
    handle: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    """What buttons call it. A row's id would be given out again after a backup is restored."""
    result: Result | None = None
    typist: str | None = None
    """The pseudonym of whoever typed the request's own words, if it has any."""
    id: int = 0
    """Given when it is queued."""


@dataclass(frozen=True, kw_only=True)
class Delivery(Destination):
    """A row of `posts` that is still owed, with its jobs."""

    id: int
    platform: str
    asker: str
    """A pseudonym."""
    layout: str
    jobs: Sequence[Job]
    take: int | None = None
    """Its place, from 1, where one command is answered by several posts."""

    def concerns(self, person: str) -> bool:
        return person in (self.asker, *(job.typist for job in self.jobs))


class Layout(NamedTuple):
    """How a kind of post looks. Its name is stored with the post, so it outlives a restart."""

    name: str
    pending: Callable[[Delivery, int], Reply]
    """While it waits, at this place in the queue, or 0 if it is being written."""
    finished: Callable[[Delivery, bool], Reply]
    """Once every job has its result. The flag asks for vote buttons, where thumbs cannot work."""
