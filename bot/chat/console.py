"""The terminal as a chat, for when no platform has tokens."""

import asyncio
import sys
import threading
import time
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Literal

from bot.chat.terminal import show
from bot.desk import Desk
from bot.messages import Command, Order, Post, Reaction, Reply, Responder
from bot.store.votes import Votes

_EXAMPLE = "pinot positive"
_PROMPT = "/sommelier "
_THUMBS: dict[str, Literal[1, -1]] = {"+1": 1, "👍": 1, "-1": -1, "👎": -1}
_WELCOME = "Type a wine and a mood, +1 or -1 to rate the last review, help, or quit."


class ConsoleChat:
    name = "console"

    def __init__(self, desk: Desk, votes: Votes, answered: Callable[[], Awaitable[None]]) -> None:
        """`answered` waits until every order so far has been delivered."""
        self._desk, self._votes, self._answered = desk, votes, answered
        self._last_review: Post | None = None

    async def connect(self) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (importing it gives `input` history and editing)

    async def listen(self) -> None:
        await self._answered()
        print(_PROMPT + _EXAMPLE, flush=True)
        await self._command(_EXAMPLE)
        if sys.stdin.isatty():
            show(Reply("", footer=_WELCOME))
        while (line := await _read_line()) is not None and line.lower() not in ("quit", "exit"):
            text = line.removeprefix(_PROMPT.strip()).strip()
            if text in _THUMBS:
                await self._vote(_THUMBS[text])
            elif line or sys.stdin.isatty():
                await self._command(text)

    async def close(self) -> None:
        sys.stdout.flush()

    async def hold_place(self, order: Order, reply: Reply) -> Post | None:
        return Post(self.name, str(order.id))

    async def deliver(self, order: Order, reply: Reply) -> Post | None:
        show(reply)
        return order.post

    async def seed(self, post: Post) -> None:
        self._last_review = post

    async def _command(self, text: str) -> None:
        async def privately(reply: Reply) -> None:
            show(reply)

        async def acknowledge() -> None:
            """The review itself is the only answer that a terminal needs."""

        command = Command(self.name, uuid.uuid4().hex, "", self.name, self.name, text, {})
        await self._desk.receive(command, Responder(privately, acknowledge))
        await self._answered()

    async def _vote(self, direction: Literal[1, -1]) -> None:
        if not self._last_review:
            show(Reply("There is no review to rate yet."))
            return
        # Both thumbs are one emoji here, so that a new vote replaces the last.
        await self._votes.record(
            Reaction(self.name, self._last_review, self.name, "thumb", direction, True, time.time())
        )
        show(Reply(f"Noted: {'👍' if direction > 0 else '👎'}"))


async def _read_line() -> str | None:
    """None at the end of input. A daemon thread, since a blocked `input` cannot be cancelled."""
    line: Future[str | None] = Future()

    def read() -> None:
        if line.set_running_or_notify_cancel():
            try:
                line.set_result(input(_PROMPT if sys.stdin.isatty() else "").strip())
            except EOFError:
                line.set_result(None)
            except Exception as error:
                line.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
