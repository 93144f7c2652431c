"""The terminal as a chat, for when no platform has tokens."""

import asyncio
import io
import sys
import threading
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from itertools import chain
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
        """The terminal is already there."""

    async def listen(self) -> None:
        await self._answered()
        print(_PROMPT + _EXAMPLE, flush=True)
        await self._command(_EXAMPLE)
        async for line in _typed_lines() if sys.stdin.isatty() else _piped_lines():
            text = line.strip().removeprefix(_PROMPT.strip()).strip()
            if text.lower() in ("quit", "exit"):
                break
            await (self._vote(_THUMBS[text]) if text in _THUMBS else self._command(text))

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


async def _typed_lines() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession

    session = PromptSession[str](_PROMPT, interrupt_exception=EOFError)
    show(Reply("", footer=_WELCOME))
    with suppress(EOFError):
        while True:
            yield await session.prompt_async()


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
