"""The terminal as a chat, for when no platform has tokens."""

import asyncio
import io
import sys
import threading
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import chain

from bot.chat.messages import Button, Command, Destination, Post, Reply, Thumbs
from bot.chat.terminal import show
from bot.commands.pour import example
from bot.commands.router import Router
from bot.commands.services import Services
from bot.delivery.jobs import Delivery

_EXAMPLE = "pinot positive"
_PROMPT = "/sommelier "
_WELCOME = (
    "Type a wine and a mood, help, or quit. After a review: +1, -1, another, kinder, harsher."
)


class ConsoleChat:
    """It is its own responder, and its votes are cast as with buttons."""

    name = "console"

    def __init__(self, router: Router, bot: Services) -> None:
        self._router, self._bot = router, bot
        buttons = router.registry.buttons.values()
        self._actions = {word: button.name for button in buttons for word in button.typed_as}
        self._values: dict[int, str] = {}
        """What the buttons of the last command's posts hold, by take."""

    async def connect(self, on_fresh_connection: Callable[[], None]) -> None:
        """The terminal is already there."""

    async def listen(self) -> None:
        await self._bot.dispatcher.drain()
        print(_PROMPT + _EXAMPLE, flush=True)
        show(await example(self._bot, _EXAMPLE))
        async for line in _typed_lines() if sys.stdin.isatty() else _piped_lines():
            text = line.strip().removeprefix(_PROMPT.strip()).strip()
            if text.lower() in ("quit", "exit"):
                break
            word, _, take = text.lower().partition(" ")
            if word not in self._actions or take not in ("", "1", "2", "3"):
                await self._command(text)
            elif value := self._values.get(int(take or next(reversed(self._values), 0))):
                await self._command(Button(self._actions[word], value))
            else:
                show(Reply("There is no such review yet. The example takes no votes."))

    async def _command(self, content: str | Button) -> None:
        command = Command(self.name, uuid.uuid4().hex, "", self.name, self.name, content, {})
        await self._router.receive(command, self)
        await self._bot.dispatcher.drain()
        if not sys.stdin.isatty():  # a person may want to go on, or to cancel
            await self._bot.retrain_progress.settled()

    async def close(self) -> None:
        sys.stdout.flush()

    async def check_installations(self) -> None:
        """A terminal has none."""

    async def hold_place(self, to: Destination, reply: Reply) -> Post | None:
        return Post(self.name, uuid.uuid4().hex)

    async def deliver(self, to: Destination, reply: Reply) -> None:
        show(reply)
        if reply.buttons:
            take = to.take if isinstance(to, Delivery) else None
            self._values[take or 1] = reply.buttons[0][1].value

    async def seed(self, workspace: str, post: Post) -> None:
        """There is nothing to click."""

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        return Thumbs([])

    async def privately(self, reply: Reply) -> None:
        show(reply)

    async def acknowledge(self, first_of_several: Reply | None) -> None:
        self._values.clear()

    async def is_moderator(self) -> bool:
        return True

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        return True

    async def remove(self) -> None:
        """What is printed stays printed."""


async def _typed_lines() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.patch_stdout import patch_stdout

    session = PromptSession[str](_PROMPT, interrupt_exception=EOFError)
    show(Reply("", footer=_WELCOME))
    with suppress(EOFError):
        while True:
            with patch_stdout(raw=True):  # a retrain's progress goes above the prompt
                line = await session.prompt_async()
            yield line


async def _piped_lines() -> AsyncIterator[str]:
    """Read by a daemon thread, unbuffered: a blocked read must not hold up the exit."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        with suppress(RuntimeError), io.FileIO(sys.stdin.fileno(), closefd=False) as stdin:
            for line in chain(stdin, [b""]):
                loop.call_soon_threadsafe(lines.put_nowait, line)  # raises once the bot has gone

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        if text := line.decode("utf-8-sig", errors="replace").strip():
            yield text
