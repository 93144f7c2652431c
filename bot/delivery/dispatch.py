"""Carries a queued order through: hold a place, write, store, deliver, mark, seed.

Each step is recorded before the next, and a review is only ever edited into a recorded message,
so whatever a restart or a retry repeats is harmless.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from bot.chat.messages import Chat, Order, PostGone, Reply, Unreachable
from bot.commands import replies
from bot.delivery.fair_semaphore import FairSemaphore
from bot.ops.logs import describe
from bot.ops.monitoring import LATENCY
from bot.store.queue import Queue
from bot.store.votes import Votes
from bot.worker.client import WorkerClient
from generation.engines.registry import engine_for
from generation.errors import SommelierError
from generation.request.results import Result

log = logging.getLogger(__name__)


_SECONDS_OF_TRYING = 30 * 60  # as long as Slack's reply address lasts
_LONGEST_PAUSE = 30


class Dispatcher:
    def __init__(self, queue: Queue, votes: Votes, worker: WorkerClient, at_once: int) -> None:
        self._queue, self._votes, self._worker = queue, votes, worker
        # A line for each engine, since a Markov review need not wait for GPT-2.
        self._turns: defaultdict[str, FairSemaphore] = defaultdict(lambda: FairSemaphore(at_once))
        self._chats: dict[str, Chat] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def resume(self, chat: Chat, on_posts_found: Callable[[], None]) -> Callable[[], None]:
        """Call before the chat connects. Returns what starts the orders left by an earlier run.
        Some may have a placeholder that was never recorded, and that has since had votes."""
        self._chats[chat.name] = chat
        unfinished = await self._queue.unfinished(chat.name)

        def carry_on() -> None:
            self.begin(*unfinished)
            if unplaced := [self._tasks[order.id] for order in unfinished if not order.post]:
                served = asyncio.gather(*unplaced, return_exceptions=True)
                served.add_done_callback(lambda _: on_posts_found())

        return carry_on

    def begin(self, *orders: Order) -> None:
        for order in orders:
            self._tasks[order.id] = asyncio.create_task(self._see_through(order))

    async def drain(self, seconds: float | None = None) -> None:
        """Waits for the orders in hand. Any that outlast `seconds` stay queued for the next run."""
        if self._tasks:
            _, late = await asyncio.wait(self._tasks.values(), timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _see_through(self, order: Order) -> None:
        try:
            await self._serve(order, self._chats[order.platform])
        except Unreachable as error:
            log.warning("Cannot deliver to %s: %s", order.platform, error)
            await self._queue.finish(order.id, "failed")
        except Exception:
            log.exception("An order stays queued until the next start.")
        finally:
            del self._tasks[order.id]

    async def _serve(self, order: Order, chat: Chat) -> None:
        turns, workspace = (
            self._turns[engine_for(order.request).name],
            (order.platform, order.workspace),
        )
        began = time.monotonic()
        place = 0 if order.review else turns.place(workspace)
        holding = asyncio.create_task(self._hold_place(order, chat, place))
        try:
            outcome = order.review or await self._write(order, turns)
            order = await holding
        finally:
            holding.cancel()
        try:
            await self._deliver(order, chat, outcome)
        except PostGone:
            order = await self._hold_place(replace(order, post=None), chat, 0)
            await self._deliver(order, chat, outcome)
        state: Literal["delivered", "failed"] = (
            "delivered" if not isinstance(outcome, Reply) else "failed"
        )
        await self._queue.finish(order.id, state)
        seconds, engine = time.monotonic() - began, engine_for(order.request).name
        LATENCY.labels(engine, state).observe(seconds)
        facts = {"platform": chat.name, "engine": engine, "model": order.model, "seconds": seconds}
        log.debug("Request %s.", state, extra={"facts": facts | {"request": order.id}})
        if not isinstance(outcome, Reply):
            await self._invite_votes(order, chat, outcome)

    async def _hold_place(self, order: Order, chat: Chat, place: int) -> Order:
        reply, is_new = replies.pending(order, place), not order.post
        if is_new and not order.address.get("sent"):
            order = replace(order, post=await retry(chat, lambda: chat.hold_place(order, reply)))
        if order.post:
            await self._queue.record_post(order, order.post)
            await self._votes.catch_up(order.platform, order.post)
            if place and not is_new:
                await if_possible(chat, chat.deliver(order, reply))
        return order

    async def _write(self, order: Order, turns: FairSemaphore) -> Result | Reply:
        try:
            async with turns.turn((order.platform, order.workspace)):
                review = await self._worker.write(order.model, order.request)
        except SommelierError as error:
            return replies.failure(str(error))
        await self._queue.record_review(order, review)
        return review

    async def _deliver(self, order: Order, chat: Chat, outcome: Result | Reply) -> None:
        if not isinstance(outcome, Reply):
            outcome = replies.served(order, outcome, vote_buttons=not _hears_reactions(order))
        repeat = order if order.post else replace(order, address=order.address | {"sent": True})
        if not order.post:
            await self._queue.record_address(order, repeat.address)
        attempts = iter([order])
        await retry(chat, lambda: chat.deliver(next(attempts, repeat), outcome))

    async def _invite_votes(self, order: Order, chat: Chat, review: Result) -> None:
        if not (order.post and _hears_reactions(order)):
            return
        trouble = await if_possible(chat, chat.seed(order.workspace, order.post))
        if isinstance(trouble, Unreachable):
            with_buttons = replies.served(order, review, vote_buttons=True)
            await if_possible(chat, chat.deliver(order, with_buttons))


def _hears_reactions(order: Order) -> bool:
    return bool(order.post) and not order.address.get("deaf")


async def retry[Result](chat: Chat, attempt: Callable[[], Awaitable[Result]]) -> Result:
    pause, deadline = 0.25, time.monotonic() + _SECONDS_OF_TRYING
    while True:
        try:
            return await attempt()
        except PostGone, Unreachable:
            raise
        except Exception as error:
            if time.monotonic() > deadline:
                raise Unreachable(describe(error)) from None
            log.warning("Trouble with %s, retrying: %s", chat.name, describe(error))
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


async def if_possible(chat: Chat, nicety: Awaitable[None]) -> Exception | None:
    """For what a review can do without. Returns what went wrong."""
    try:
        await nicety
    except Exception as error:
        log.warning("Left a detail out on %s: %s", chat.name, describe(error))
        return error
    return None
