"""The terminal as a chat, for when no platform has tokens."""

import asyncio
import io
import sys
import tempfile
import threading
import uuid
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from bot.chat.messages import Button, Command, Destination, Form, Post, Reply, Thumbs
from bot.chat.terminal import fill_in, show
from bot.commands import review_post
from bot.commands.pour import example
from bot.commands.router import Router
from bot.commands.services import Services
from bot.delivery.jobs import Delivery

_EXAMPLE = "pinot positive"
_PROMPT = "/sommelier "
_OF_A_REVIEW = {button.name for button in review_post.BUTTONS}
_WELCOME = (
    "Type a wine and a mood, help, or quit. After a review: +1, -1, another, kinder, harsher."
)


class ConsoleChat:
    """Both the chat and the responder to each command. Typing `+1` presses a vote button."""

    name = "console"

    def __init__(self, router: Router, bot: Services) -> None:
        self._router, self._bot = router, bot
        buttons = router.registry.buttons.values()
        self._actions = {word: button.name for button in buttons for word in button.typed_as}
        self._takes: dict[int, Sequence[Button]] = {}
        """The buttons of the last command's posts, by take."""
        self._numbered: Sequence[tuple[str, Button]] = ()
        """The latest buttons that have no word of their own."""
        self._is_fresh = False
        """Nothing has been typed since those were shown, so a label can only mean its button."""
        self._form: Form | None = None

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
            if (content := self._read(text)) is None:
                show(Reply("There is no such review yet. The example takes no votes."))
            else:
                await self._command(content)
            while form := self._form:
                self._form = None
                if (answers := await fill_in(form)) is not None:
                    await self._command(form.submit, answers)

    def _read(self, text: str) -> str | Button | None:
        """None for the word of a button that is not there."""
        is_fresh, self._is_fresh = self._is_fresh, False
        for number, (label, button) in enumerate(self._numbered, 1):
            if text == str(number) or (is_fresh and text.lower() == label.lower()):
                return button
        word, _, take = text.lower().partition(" ")
        if word not in self._actions or take not in ("", "1", "2", "3"):
            return text
        shown = self._takes.get(int(take or next(reversed(self._takes), 0)), ())
        action = self._actions[word]
        # A review shows its vote buttons only where thumbs cannot work, but it takes them always.
        implied = Button(action, shown[0].value) if shown else None
        return next((button for button in shown if button.action == action), implied)

    async def _command(
        self, content: str | Button, answers: Mapping[str, str] | None = None
    ) -> None:
        key, name = uuid.uuid4().hex, self.name
        command = Command(name, key, "", name, name, content, {}, answers=answers)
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
        self._show(reply)
        if reply.buttons:
            take = to.take if isinstance(to, Delivery) else None
            self._takes[take or 1] = [button for _, button in reply.buttons]

    async def tell(self, workspace: str, user: str, reply: Reply) -> None:
        self._show(reply)

    def _show(self, reply: Reply) -> None:
        """A review's buttons have words, which the greeting lists. Others get numbers."""
        numbered = [each for each in reply.buttons if each[1].action not in _OF_A_REVIEW]
        if numbered:
            self._numbered, self._is_fresh = numbered, True
        show(reply, [label for label, _ in numbered])

    async def seed(self, workspace: str, post: Post) -> None:
        """There is nothing to click."""

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        return Thumbs([])

    async def privately(self, reply: Reply) -> None:
        if reply.attachment:
            path = Path(tempfile.mkdtemp(prefix="sommelier-")) / reply.attachment.name
            path.write_bytes(reply.attachment.content)
            reply = replace(reply, body=f"{reply.body}\nSaved as {path}")
        if reply.form and sys.stdin.isatty():  # in a script, the next lines are commands
            self._form = reply.form
        self._show(reply if self._form else reply.without_form())

    async def acknowledge(self, first_of_several: Reply | None) -> None:
        self._takes.clear()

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
