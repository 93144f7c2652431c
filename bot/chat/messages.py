"""What passes between a chat adapter and the rest of the bot, in no platform's terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    is_private: bool = False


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
    answers: Mapping[str, str] | None = None
    """From a submitted form, by field name. A field that was left empty gives ""."""
    options: Mapping[str, str] = field(default_factory=dict)
    """From a platform that has a box for each part of the content: those that were filled in."""

    @property
    def is_from_private_message(self) -> bool:
        return bool(self.pressed and self.pressed.is_private)


@dataclass(frozen=True)
class Post:
    """A message of ours, as reactions name it."""

    channel: str
    message: str


class Attachment(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    """Discord shows 45 characters of it, and 100 of the hint."""
    value: str = ""
    """What it holds at first."""
    kind: Literal["line", "paragraph", "people", "channels"] = "line"
    """The last two are the platform's pickers. Their value is ids, with spaces between."""
    choices: Sequence[tuple[str, str]] = ()
    """Up to 25 labels, each with its value. With any, the field is a menu."""
    hint: str = ""
    is_required: bool = True
    longest: int = 1000


class Form(NamedTuple):
    title: str
    """Slack shows 24 characters of it."""
    submit: Button
    """Submitting presses this, with `Command.answers`. Permission is checked again then."""
    fields: Sequence[Field]
    """Discord allows five."""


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
    attachment: Attachment | None = None
    """Only with a private reply. Where it cannot be sent, the adapter says so."""
    form: Form | None = None
    """Only with a private reply, and opened in its place. The body is for where no form can open,
    so it should say what to type instead. To turn a submission down, give the reason as the
    body, and the form again with what was entered, so that nothing is lost."""
    takes_place: bool = False
    """A private reply to a button on a private message replaces it, like a page that is turned."""

    def without_form(self) -> Self:
        """For where the form cannot open: the text that it held follows the body."""
        fields = self.form.fields if self.form else ()
        held = [f"{each.label}: {each.value}" for each in fields if each.value]
        body = "\n\n".join(filter(None, [self.body, "\n".join(held)]))
        return replace(self, body=body, form=None)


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
        """Finds the workspaces that have removed the app without our hearing of it."""

    async def hold_place(self, to: Destination, reply: Reply) -> Post | None:
        """Posts a message to edit later. None where we can answer only once."""

    async def deliver(self, to: Destination, reply: Reply) -> None:
        """Edits the destination's post if it has one, so that delivering twice is harmless."""

    async def tell(self, workspace: str, user: str, reply: Reply) -> None:
        """Sends a direct message. Raises Unreachable if this person does not take them."""

    async def seed(self, workspace: str, post: Post) -> None:
        """Adds both thumbs, so that voting takes one click."""

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        """Without our own."""
