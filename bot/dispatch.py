"""Carries a queued order through: write, store, deliver, mark, seed.

Each step is recorded before the next, so a restart repeats at most one harmless edit.
"""

import asyncio
import logging
from dataclasses import replace

from bot import replies
from bot.logs import describe
from bot.messages import Chat, Order, Post, Reply
from bot.store.queue import Queue
from bot.worker.client import WorkerClient
from generation.errors import SommelierError
from generation.request import Review

log = logging.getLogger(__name__)

_PAUSES = (1, 5, 30)


class Dispatcher:
    def __init__(self, queue: Queue, worker: WorkerClient) -> None:
        self._queue, self._worker = queue, worker
        self._chats: dict[str, Chat] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def attach(self, chat: Chat) -> None:
        """Connects a chat, and carries on with what an earlier run left unfinished there."""
        self._chats[chat.name] = chat
        unfinished = await self._queue.unfinished(chat.name)  # before any new order can arrive
        await chat.connect()
        for order in unfinished:
            self.begin(order)

    def begin(self, order: Order) -> None:
        task = asyncio.create_task(self._serve(order, self._chats[order.platform]))
        self._tasks.add(task)
        task.add_done_callback(self._forget)

    async def drain(self, seconds: float | None = None) -> None:
        """Waits for the orders in hand. Any that outlast `seconds` stay queued for the next run."""
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("An order stays queued until the next start: %s", describe(error))

    async def _serve(self, order: Order, chat: Chat) -> None:
        post, outcome = await asyncio.gather(self._hold_place(order, chat), self._write(order))
        order = replace(order, post=post)
        if isinstance(outcome, Reply):
            await self._deliver(order, chat, outcome)
            await self._queue.finish(order, "failed")
            return
        shown = await self._deliver(order, chat, replies.poured(order.request, outcome))
        await self._queue.finish(order, "delivered" if shown else "failed")
        if shown and shown.post:
            try:
                await chat.seed(shown.post)
            except Exception as error:  # people can still add their own thumbs
                log.warning("Cannot add thumbs on %s: %s", chat.name, describe(error))

    async def _hold_place(self, order: Order, chat: Chat) -> Post | None:
        try:
            post = order.post or await chat.hold_place(order, replies.pending(order.request))
        except Exception as error:  # the review can still be posted on its own
            log.warning("Cannot post a placeholder on %s: %s", chat.name, describe(error))
            return None
        if post:
            await self._queue.record_post(order, post)
        return post

    async def _write(self, order: Order) -> Review | Reply:
        if order.review:
            return order.review
        try:
            review = await self._worker.write(order.model, order.request)
        except SommelierError as error:
            return replies.failure(str(error))
        await self._queue.record_review(order, review)
        return review

    async def _deliver(self, order: Order, chat: Chat, reply: Reply) -> Order | None:
        """The order with the post that shows the reply, or None if nothing got through."""
        for pause in (*_PAUSES, 0):
            try:
                post = await chat.deliver(order, reply)
            except Exception as error:
                log.warning("Cannot deliver to %s: %s", chat.name, describe(error))
                await asyncio.sleep(pause)
                continue
            if post and post != order.post:
                await self._queue.record_post(order, post)
            return replace(order, post=post)
        return None
