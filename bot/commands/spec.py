"""How a command or a button is declared, and what its handler is given and gives back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from bot.chat.messages import Button, Command, Reply, Responder
from bot.delivery.jobs import Job, Layout
from bot.store.audit import audit

if TYPE_CHECKING:
    from bot.commands.services import Services


TYPED = "typed"


def typed(text: str) -> Button:
    """A button that does what typing this would, under that command's own rules."""
    return Button(TYPED, text)


class Topic(StrEnum):
    """A page of help."""

    REQUESTS = "Requests"
    WRITING = "Poems and more"
    GAMES = "Games"
    TASTES = "Your tastes"
    ADMINS = "Admins"


class Permission(Enum):
    ANYONE = auto()
    """Even someone who is blocked, and in any channel."""
    OWNER = auto()
    """For a person's own data: whoever `access.channels` and `access.blocked_users` let in."""
    MEMBER = auto()
    """Whoever those, and the workspace's own settings, let in."""
    WORKSPACE_ADMIN = auto()
    """Those who manage this workspace, and so may change what concerns it alone."""
    ADMIN = auto()
    """Those who run the bot, and so may change the model that serves everyone."""


@dataclass(frozen=True)
class Call:
    """One use of a command or a button."""

    command: Command
    argument: str
    """What was typed after the command's name, or the button's value."""
    respond: Responder
    bot: Services

    @property
    def person(self) -> str:
        """The caller's pseudonym."""
        return self.bot.people.of(self.command.platform, self.command.user)

    @property
    def who(self) -> str:
        """The caller, as the audit log names an admin."""
        command = self.command
        return f"{command.address.get('asker', '')} ({command.platform} {command.user})".lstrip()

    @property
    def place(self) -> tuple[str, str]:
        return self.command.platform, self.command.workspace

    async def is_admin(self, of_workspace: bool = False) -> bool:
        """In what concerns it alone, every workspace is trusted."""
        access, command = self.bot.access, self.command
        if of_workspace and await self.is_further_admin():
            return True
        is_trusted = of_workspace or command.workspace in access.admin_workspaces
        return command.user in access.admins or await self.respond.runs_the_bot(is_trusted)

    async def is_further_admin(self) -> bool:
        return self.command.user in (await self.bot.workspaces.settings(self.place)).admins

    async def audit_here(self, what: str) -> None:
        await audit(self.bot.database, self.who, what, self.place)


class Enqueue(NamedTuple):
    """Public posts, each with the jobs that it shows. All are queued, or none."""

    layout: Layout
    posts: Sequence[Sequence[Job]]
    source: Job | None = None
    """The job that these requests were copied from, typed words and all."""
    content: Mapping[str, Any] | None = None
    """JSON for the layout."""


type Handler = Callable[[Call], Awaitable[Reply | Enqueue | None]]
"""A Reply is private, as is a SommelierError's message. None means that it has answered."""


class Argument(NamedTuple):
    """Text that may follow a command's name."""

    name: str
    description: str


class Option(NamedTuple):
    """A part of the argument, for a platform that asks for each part in a box of its own."""

    name: str
    """One lower-case word."""
    description: str
    choices: Sequence[str] = ()
    is_required: bool = False
    typed_as: str = "{}"
    """How it is written in the argument. `Command.options` has it as it was given."""


@dataclass(frozen=True)
class _Action:
    name: str
    run: Handler
    permission: Permission = Permission.MEMBER
    refuse_if_slow: bool = False
    """For a handler that changes nothing itself, and returns an Enqueue. Any other that is slow
    carries on, and its answer follows a word to say so."""


@dataclass(frozen=True, kw_only=True)
class ButtonSpec(_Action):
    """Its name is a Button's action. Posted buttons outlive releases, so never change it."""

    label: str = ""
    typed_as: Sequence[str] = ()
    """What presses it in the console."""


@dataclass(frozen=True, kw_only=True)
class CommandSpec(_Action):
    """Its name is the word or words that call it. The one with no name gets all other text."""

    summary: str = ""
    """For help, and for Discord's list. A command without one is neither listed nor suggested."""
    examples: Sequence[str] = ()
    """What help shows after the name, a line for each."""
    topic: Topic = Topic.TASTES
    """Its page of help. Whatever needs an admin is on theirs."""
    aliases: Sequence[str] = ()
    phrasings: Sequence[str] = ()
    """Patterns for other whole texts that call it, in any case. A group is the argument."""
    argument: Argument | None = None
    """Without one, the name must stand alone."""
    options: Sequence[Option] | None = None
    """In the argument's order. With these, even none, Discord also has `/sommelier-NAME`."""
    buttons: Sequence[ButtonSpec] = ()
    layouts: Sequence[Layout] = ()


type Action = CommandSpec | ButtonSpec
