"""Carries a queued post through: hold a place, write, store, deliver, mark, seed.

Each step is recorded before the next, and a result is only ever edited into a recorded message,
so whatever a restart or a retry repeats is harmless.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from bot.chat.messages import Chat, Post, PostGone, Reply, Unreachable
from bot.delivery.fair_semaphore import FairSemaphore
from bot.delivery.jobs import NOBODY, Delivery, Job, Layout
from bot.delivery.retrying import GaveUp, deliver_once, if_possible, retry
from bot.ops.monitoring import LATENCY
from bot.store.failures import log_failure
from bot.store.places import Place
from bot.store.queue import Queue
from bot.store.votes import Votes
from generation.engines.registry import engine_for
from generation.errors import SommelierError
from generation.request.results import Result

log = logging.getLogger(__name__)

type Ready = asyncio.Future[Post | None]
"""Done once the platform can be written to. It gives the placeholder, if there already is one."""
type Write = Callable[[Job, Place], Awaitable[Result]]
"""Has the worker write a job, for a workspace."""

_STAYS_QUEUED = "A request stays queued until the next start."
_NO_REVIEW = "No review this time"
_WITHDRAWN = Reply("This request was withdrawn.", title=_NO_REVIEW)


class Dispatcher:
    def __init__(
        self,
        queue: Queue,
        votes: Votes,
        write: Write,
        layouts: Mapping[str, Layout],
        at_once: int,
    ) -> None:
        self._queue, self._votes, self._write_for, self._layouts = queue, votes, write, layouts
        # One for each engine, since a Markov review need not wait for GPT-2.
        self._slots: defaultdict[str, FairSemaphore] = defaultdict(lambda: FairSemaphore(at_once))
        self._chats: dict[str, Chat] = {}
        self._tasks: dict[asyncio.Task[None], Ready] = {}
        self._owed: dict[int, tuple[Delivery, asyncio.Task[None]]] = {}
        """By id, the posts that do not show their result yet, as far as they have got."""
        self._connected: dict[str, Ready] = {}
        self.on_lost: list[Callable[[Delivery, str], Awaitable[None]]] = []
        """Told, with the reason, when a channel refuses a post that nobody asked for. That is
        before the post is marked as failed, so after a crash they may be told again."""
        self.on_delivered: list[Callable[[Delivery], None]] = []

    async def resume(self, chat: Chat, on_posts_found: Callable[[], None]) -> Callable[[], None]:
        """Call before the chat connects. Returns what starts the posts left by an earlier run.
        Some may have a placeholder that was never recorded, and that has since had votes."""
        self._chats[chat.name] = chat
        connected: Ready = asyncio.get_running_loop().create_future()
        self._connected[chat.name] = connected
        unfinished = await self._queue.unfinished(chat.name)
        self.send(unfinished)
        if unplaced := [self._owed[each.id][1] for each in unfinished if not each.post]:
            served = asyncio.gather(*unplaced, return_exceptions=True)
            served.add_done_callback(lambda _: on_posts_found())
        return lambda: connected.set_result(None)

    def send(self, deliveries: Sequence[Delivery]) -> None:
        """For queued posts that have no command to acknowledge. Each waits for its platform to
        connect, and one whose platform has not been resumed yet is found when it is."""
        for delivery in deliveries:
            if delivery.id not in self._owed and (ready := self._connected.get(delivery.platform)):
                self.begin([delivery], ready)

    def begin(self, deliveries: Sequence[Delivery], ready: Ready) -> None:
        """They are in hand from now, so that they can be withdrawn even before they are ready."""
        for delivery in deliveries:
            task = self._start(self._see_through(delivery, ready), ready)
            self._owed[delivery.id] = delivery, task
            task.add_done_callback(partial(self._settle, delivery.id))

    def count(self, which: Callable[[Delivery], bool]) -> int:
        """Of the posts that do not show their result yet."""
        return sum(which(delivery) for delivery, _ in self._owed.values())

    def withdraw(self, which: Callable[[Delivery], bool]) -> None:
        """Posts no more of these, and has their placeholders say so. The caller erases them."""
        for delivery, task in [owed for owed in self._owed.values() if which(owed[0])]:
            del self._owed[delivery.id]
            task.cancel()
            self._start(self._say_withdrawn(delivery, self._tasks[task]), self._tasks[task])

    async def drain(self, seconds: float | None = None) -> None:
        """Waits for the posts in hand. Any that outlast `seconds` stay queued for the next run."""
        if begun := [task for task, ready in self._tasks.items() if _has_begun(ready)]:
            await asyncio.wait(begun, timeout=seconds)
        if seconds is not None:
            for task in (late := list(self._tasks)):
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _start(self, work: Coroutine[Any, Any, None], ready: Ready) -> asyncio.Task[None]:
        self._tasks[task := asyncio.create_task(work)] = ready
        task.add_done_callback(self._tasks.pop)
        return task

    async def _see_through(self, delivery: Delivery, ready: Ready) -> None:
        try:
            try:
                await self._serve(self._note(await _when_ready(delivery, ready)))
            except Unreachable as error:
                await self._abandon(delivery, error)
        except Exception as error:
            log_failure(_STAYS_QUEUED, error, self._queue.database.url)

    async def _abandon(self, delivery: Delivery, error: Unreachable) -> None:
        log.warning("Cannot deliver to %s: %s", delivery.platform, error)
        if delivery.asker == NOBODY and not isinstance(error, GaveUp):
            for tell in self.on_lost:
                await tell(delivery, str(error))
        await self._queue.finish(delivery, "failed")

    def _settle(self, id: int, _: object = None) -> None:
        self._owed.pop(id, None)

    def _note(self, delivery: Delivery) -> Delivery:
        if delivery.id in self._owed:
            self._owed[delivery.id] = delivery, self._owed[delivery.id][1]
        return delivery

    async def _serve(self, delivery: Delivery) -> None:
        chat, began = self._chats[delivery.platform], time.monotonic()
        delivery, failure = await self._prepare(delivery)
        try:
            await self._deliver(delivery, failure)
        except PostGone:
            delivery = await self._hold_place(replace(delivery, post=None), 0)
            await self._deliver(delivery, failure)
        self._settle(delivery.id)
        state: Literal["delivered", "failed"] = "failed" if failure else "delivered"
        await self._queue.finish(delivery, state)
        for tell in self.on_delivered:
            tell(delivery)
        for job in delivery.jobs:
            _report(chat, job, state, time.monotonic() - began)
        if not failure and _hears_reactions(delivery) and any(j.votable for j in delivery.jobs):
            await self._invite_votes(delivery)

    async def _prepare(self, delivery: Delivery) -> tuple[Delivery, Reply | None]:
        """Holds a place while the jobs are written. Also returns why one failed, if one did."""
        workspace = delivery.platform, delivery.workspace
        unwritten = (job for job in delivery.jobs if not job.result)
        place = max((self._slots_for(job).place(workspace) for job in unwritten), default=0)
        holding = asyncio.create_task(self._hold_place(delivery, place))
        # Eagerly, so that they are in line before the next post asks for its place.
        writing = [
            asyncio.create_task(self._write(delivery, job), eager_start=True)
            for job in delivery.jobs
        ]
        try:
            try:
                jobs = await asyncio.gather(*writing)
            except SommelierError as error:
                return await holding, Reply(str(error), title=_NO_REVIEW)
            return replace(await holding, jobs=jobs), None
        finally:
            for task in (holding, *writing):
                task.cancel()

    def _slots_for(self, job: Job) -> FairSemaphore:
        return self._slots[engine_for(job.request).name]

    async def _hold_place(self, delivery: Delivery, place: int) -> Delivery:
        chat, is_new = self._chats[delivery.platform], not delivery.post
        reply = self._layouts[delivery.layout].pending(delivery, place)
        if is_new and not delivery.address.get("sent"):
            post = await retry(chat, lambda: chat.hold_place(delivery, reply))
            if not post and delivery.asker == NOBODY:  # there is no command to answer instead
                raise Unreachable("I may not post there")
            delivery = self._note(replace(delivery, post=post))
        if delivery.post:
            await self._queue.record_post(delivery, delivery.post)
            await self._votes.catch_up(delivery.platform, delivery.post)
            if place and not is_new:
                await if_possible(chat, chat.deliver(delivery, reply))
        return delivery

    async def _write(self, delivery: Delivery, job: Job) -> Job:
        if job.result:
            return job
        workspace, layout = (delivery.platform, delivery.workspace), self._layouts[delivery.layout]
        async with self._slots_for(job).acquire(workspace):
            result = await layout.write(delivery, job, lambda it: self._write_for(it, workspace))
        if not await self._queue.record_result(job, result):  # another process has erased it
            raise SommelierError(_WITHDRAWN.body)
        return replace(job, result=result)

    async def _deliver(self, delivery: Delivery, failure: Reply | None) -> None:
        chat, layout = self._chats[delivery.platform], self._layouts[delivery.layout]
        reply = failure or layout.finished(delivery, not _hears_reactions(delivery))
        await deliver_once(chat, delivery, reply, partial(self._queue.record_address, delivery))

    async def _invite_votes(self, delivery: Delivery) -> None:
        assert delivery.post
        chat = self._chats[delivery.platform]
        trouble = await if_possible(chat, chat.seed(delivery.workspace, delivery.post))
        if isinstance(trouble, Unreachable):
            with_buttons = self._layouts[delivery.layout].finished(delivery, True)
            await if_possible(chat, chat.deliver(delivery, with_buttons))

    async def _say_withdrawn(self, delivery: Delivery, ready: Ready) -> None:
        chat, delivery = self._chats[delivery.platform], await _when_ready(delivery, ready)
        if delivery.post:
            await if_possible(chat, retry(chat, lambda: chat.deliver(delivery, _WITHDRAWN)))


async def _when_ready(delivery: Delivery, ready: Ready) -> Delivery:
    placeholder = await asyncio.shield(ready)
    is_its_own = not (delivery.post or delivery.is_follow_up)
    return replace(delivery, post=placeholder) if is_its_own else delivery


def _has_begun(ready: Ready) -> bool:
    """An acknowledgement is a task, and soon ends. A connection may never come."""
    return ready.done() or isinstance(ready, asyncio.Task)


def _hears_reactions(delivery: Delivery) -> bool:
    return bool(delivery.post) and not delivery.address.get("deaf")


def _report(chat: Chat, job: Job, state: str, seconds: float) -> None:
    engine = engine_for(job.request).name
    LATENCY.labels(engine, state).observe(seconds)
    facts = {"platform": chat.name, "engine": engine, "model": job.model, "seconds": seconds}
    log.debug("Request %s.", state, extra={"facts": facts | {"request": job.id}})
