"""The one message that shows a retrain's progress, and then its result."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from bot.chat.messages import Chat, Destination, PostGone, Reply, Unreachable
from bot.commands import admin_replies
from bot.delivery.retrying import if_possible, retry
from bot.learning.retraining import Retraining
from bot.store.retrains import Retrain
from generation.request.feedback import RunState

_SECONDS_BETWEEN_EDITS = 15


class RetrainProgress:
    def __init__(self, retraining: Retraining) -> None:
        self._retraining, self._records = retraining, retraining.records
        self._chats: dict[str, Chat] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def resume(self, chat: Chat) -> Callable[[], None]:
        """Call before the chat connects. Returns what reports on an earlier run's retrains."""
        self._chats[chat.name] = chat
        owed = await self._records.unreported(chat.name)
        return lambda: self.in_background(*(self._show(retrain) for retrain in owed))

    def follow(self, retrain: Retrain) -> None:
        self.in_background(self._show(retrain))

    def in_background(self, *works: Coroutine[Any, Any, None]) -> None:
        for task in map(asyncio.create_task, works):
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def settled(self) -> None:
        await asyncio.gather(*self._tasks)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _show(self, retrain: Retrain) -> None:
        chat = self._chats[retrain.platform]
        to = TypeAdapter(Destination).validate_python(retrain.destination)
        if not to.post:
            to = await _hold_place(chat, to, admin_replies.progress(retrain, RunState()))
            await self._records.change(retrain.name, destination=asdict(to))
        edited = time.monotonic()

        async def on_progress(run: RunState) -> None:
            nonlocal edited
            if to.post and time.monotonic() - edited > _SECONDS_BETWEEN_EDITS:
                await if_possible(chat, chat.deliver(to, admin_replies.progress(retrain, run)))
                edited = time.monotonic()

        ended = await self._retraining.see_through(retrain, on_progress)

        def report() -> Awaitable[None]:
            return retry(chat, lambda: chat.deliver(to, admin_replies.result(ended)))

        with suppress(Unreachable, PostGone):  # `status` still has it
            try:
                await report()
            except PostGone:
                to = await _hold_place(chat, replace(to, post=None), admin_replies.result(ended))
                await report()
        await self._records.change(retrain.name, destination=None)
        if ended.state == "promoted" and ended.model:
            await self._retraining.load(ended.model)


async def _hold_place(chat: Chat, to: Destination, reply: Reply) -> Destination:
    """An ordinary message where we may post one, since it outlives the command's token."""
    for place in (replace(to, address={}), replace(to, is_follow_up=True)):
        with suppress(Unreachable):
            if post := await retry(chat, partial(chat.hold_place, place, reply)):
                return replace(place, post=post)
    return to
