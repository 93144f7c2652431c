"""What is queued: jobs for the worker, and the posts that show their results.

A job is one request. A post is one message, which shows any number of jobs. A job's result is
votable if the thumbs on its post count for it.
"""

import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.chat.messages import Destination, Reply
from generation.request.results import Result
from generation.request.tasks import Request

NOBODY = ""
"""The asker of a post that the bot makes by itself."""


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
    """A pseudonym, or NOBODY."""
    layout: str
    jobs: Sequence[Job]
    take: int | None = None
    """Its place, from 1, where one command is answered by several posts."""
    content: Mapping[str, Any] = field(default_factory=dict)
    """JSON for its layout, which is stored until it is delivered."""

    def concerns(self, person: str) -> bool:
        return person in (self.asker, *(job.typist for job in self.jobs))


class Layout(NamedTuple):
    """How a kind of post looks. Its name is stored with the post, so it outlives a restart."""

    name: str
    pending: Callable[[Delivery, int], Reply]
    """While it waits, at this place in the queue, or 0 if it is being written."""
    finished: Callable[[Delivery, bool], Reply]
    """Once every job has its result. The flag asks for vote buttons, where thumbs cannot work."""
    write: Callable[[Delivery, Job, Callable[[Job], Awaitable[Result]]], Awaitable[Result]] = (
        lambda _delivery, job, by_worker: by_worker(job)
    )
    """For a post that will not take just any result, and may ask the worker again."""


class Unasked(NamedTuple):
    """A post for a channel, with no command behind it."""

    platform: str
    workspace: str
    channel: str
    key: str
    """Unique on the platform. A post with a key that was used before is not queued."""
    layout: Layout
    """One that a command declares."""
    jobs: Sequence[Job] = ()
    content: Mapping[str, Any] = {}
