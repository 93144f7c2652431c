"""What passes between a chat adapter and the rest of the bot, in no platform's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self, TypedDict

from generation.artifacts.catalogue import Sentiment

Direction = Literal[1, -1]


class Address(TypedDict, total=False):
    """What it takes to answer later. It holds a secret and a name, so it is erased after use."""

    response_url: str
    application: str
    token: str
    asker: str
    """The name to show."""
    deaf: bool
    """Reactions cannot reach us there."""
    sent: bool
    """A reply that cannot be edited may have gone out already."""


class Button(NamedTuple):
    """It holds all that a press needs, so it outlives the process that showed it."""

    action: str
    """The name of a button in the registry."""
    value: str
    """Such as a job's handle, or a request. With the action, 99 characters at most."""

    def __str__(self) -> str:
        return f"{self.action}:{self.value}"

    @classmethod
    def read(cls, text: str) -> Self | None:
        action, colon, value = text.partition(":")
        return cls(action, value) if colon and text.isprintable() else None


class Pressed(NamedTuple):
    """The message that a pressed button is on."""

    message: str
    text: str = ""
    """What it says, from a platform that does not always tell us the ids of our messages."""


@dataclass(frozen=True)
class Command:
    platform: str
    key: str
    """The same for every delivery of one command."""
    workspace: str
    channel: str
    user: str
    content: str | Button
    """What was typed, or what was pressed."""
    address: Address
    parent_channel: str | None = None
    mood: Sentiment | None = None
    """From a platform that asks for it apart."""
    pressed: Pressed | None = None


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
    byline: str = ""
    family: str | None = None
    buttons: Sequence[tuple[str, Button]] = ()
    """Each with its label."""
    link: tuple[str, str] | None = None
    """A label and an address of our own choosing."""
    picture: bytes | None = None
    """A PNG that repeats what the text says, for platforms that can show one privately."""


class Thumb(NamedTuple):
    user: str
    emoji: str
    """Exactly as held, since one person can hold several thumbs at once."""
    direction: Direction


@dataclass(frozen=True)
class Reaction:
    platform: str
    post: Post
    thumb: Thumb
    held: bool
    at: float


class Thumbs(NamedTuple):
    """What a message has on it now."""

    held: Sequence[Thumb]
    complete: bool = True


@dataclass(frozen=True)
class Destination:
    """Where a reply goes."""

    workspace: str
    channel: str
    address: Address
    post: Post | None = None
    is_follow_up: bool = False
    """The command's first response is another message."""


class Responder(Protocol):
    """Answers one command, while its asker waits."""

    async def privately(self, reply: Reply) -> None:
        """As the first answer, or after it."""

    async def acknowledge(self, first_of_several: Reply | None) -> Post | None:
        """Returns the placeholder, if acknowledging makes one. Where more will follow, it is
        given the first one's wording."""

    async def is_moderator(self) -> bool:
        """Whether the platform lets this person delete others' messages here."""

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        """The application's owner, or an admin of its own workspace or of a trusted one."""

    async def remove(self) -> None:
        """Deletes the message whose button was pressed."""


class PostGone(Exception):
    """Someone has deleted the message."""


class Unreachable(Exception):
    """The platform has said no, and would say it again."""


class Chat(Protocol):
    """Any exception but those above, and SommelierError, is taken for a passing one."""

    name: str

    async def connect(self, on_fresh_connection: Callable[[], None]) -> None:
        """Raises SommelierError if the platform refuses our tokens. The callback is for whenever
        events may have been missed."""

    async def listen(self) -> None:
        """Returns when there will be no more commands."""

    async def close(self) -> None: ...

    async def check_installations(self) -> None:
        """Erases the workspaces that have removed the app without our hearing of it."""

    async def hold_place(self, to: Destination, reply: Reply) -> Post | None:
        """Posts a message to edit later. None where we can answer only once."""

    async def deliver(self, to: Destination, reply: Reply) -> None:
        """Edits the destination's post if it has one, so that delivering twice is harmless."""

    async def seed(self, workspace: str, post: Post) -> None:
        """Adds both thumbs, so that voting takes one click."""

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        """Without our own."""
