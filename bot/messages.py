"""What passes between a chat adapter and the rest of the bot, in no platform's terms."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from generation.request import Request, Review

Address = dict[str, str]
"""Whatever an adapter needs to answer later. It may hold a secret, so it is erased after use."""


@dataclass(frozen=True)
class Command:
    platform: str
    key: str
    """The same for every delivery of one command."""
    workspace: str
    channel: str
    user: str
    text: str
    address: Address


@dataclass(frozen=True)
class Post:
    """A message of ours, as reactions name it."""

    channel: str
    message: str


@dataclass(frozen=True)
class Reply:
    """All of it is plain text, which an adapter must keep from becoming markup or a ping."""

    body: str
    title: str = ""
    footer: str = ""


@dataclass(frozen=True)
class Reaction:
    platform: str
    post: Post
    user: str
    emoji: str
    """Exactly as held, since one person can hold several thumbs at once."""
    direction: Literal[1, -1]
    held: bool
    at: float


@dataclass(frozen=True)
class Order:
    """A queued request."""

    id: int
    platform: str
    channel: str
    address: Address
    request: Request
    model: str
    post: Post | None = None
    review: Review | None = None


@dataclass(frozen=True)
class Responder:
    """The first answer to a command. Exactly one of the two is called."""

    privately: Callable[[Reply], Awaitable[None]]
    acknowledge: Callable[[], Awaitable[Post | None]]
    """Returns the placeholder, if acknowledging makes one."""


class Chat(Protocol):
    name: str

    async def connect(self) -> None:
        """Raises SommelierError if the platform refuses our tokens."""

    async def listen(self) -> None:
        """Returns when there will be no more commands."""

    async def close(self) -> None: ...

    async def hold_place(self, order: Order, reply: Reply) -> Post | None:
        """Shows that the review is on its way, where acknowledging has not."""

    async def deliver(self, order: Order, reply: Reply) -> Post | None:
        """Edits the order's post if it has one, so that delivering twice is harmless."""

    async def seed(self, post: Post) -> None:
        """Adds both thumbs, so that voting takes one click."""
