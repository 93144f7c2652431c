"""Queues one platform's scheduled posts as they fall due, a few at a time.

A post is queued and its schedule moved on in one transaction, so a crash loses none and doubles
none. Those whose turn has not come stay in their table, and so take no room from people's commands.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Chat, Reply, Unreachable
from bot.delivery.dispatch import Dispatcher
from bot.delivery.jobs import NOBODY, Delivery, Unasked
from bot.delivery.sleeper import Sleeper
from bot.ops.logs import describe
from bot.schedules.timetable import Timetable
from bot.schedules.wording import NAMES, described
from bot.store import schedules as stored
from bot.store.audit import audit
from bot.store.batching import patiently
from bot.store.intake import queue_unasked
from bot.store.schedules import Schedule
from generation.errors import SommelierError

log = logging.getLogger(__name__)

_HOURS_LATE = {"note": 6, "blind": 6, "digest": 48}
"""After which a missed post is skipped."""
_SHARE_OF_THE_WORKER = 1 / 3
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_BETWEEN_POSTS = 0.1  # each takes four calls, and Discord allows 50 a second in all
_REST, _LONGEST_REST = 10, 2  # times as long as the last post took to queue, and in seconds
_SECONDS_TO_TELL, _SECONDS_BEFORE_TELLING_AGAIN = 10, 300


class Prepared(NamedTuple):
    post: Unasked
    palate: str | None = None
    """What the next digest is to compare with."""


class CannotPost(Exception):
    """Why a schedule must stop, as a clause for its admin."""


type Prepare = Callable[[Schedule, float], Awaitable[Prepared]]
"""Makes the post that was due at this time."""


class Scheduler:
    def __init__(
        self,
        chat: Chat,
        database: AsyncEngine,
        dispatcher: Dispatcher,
        prepare: Prepare,
        requests_at_once: int,
    ) -> None:
        self._chat, self._database, self._dispatcher = chat, database, dispatcher
        self._prepare, self._sleeper = prepare, Sleeper(database)
        self._most_in_hand = max(1, int(requests_at_once * _SHARE_OF_THE_WORKER))
        self._is_full = False
        self._connected = asyncio.Event()
        dispatcher.on_lost.append(self._on_lost)
        dispatcher.on_delivered.append(self._on_delivered)

    def begin(self) -> None:
        """Call once the chat has connected."""
        self._connected.set()

    def close(self) -> None:
        """What falls due from now on is left for the next run."""
        self._most_in_hand = 0

    async def keep_up(self) -> None:
        await self._connected.wait()
        await self._sleeper.keep_up(self.run_due)

    async def run_due(self) -> float:
        """Returns when to look again."""
        platform = self._chat.name
        while True:
            self._is_full, now = not self._has_room(), time.time()
            if self._is_full or not (
                due := await stored.longest_due(self._database, platform, now)
            ):
                return now + _SECONDS_BETWEEN_LOOKS
            began = time.monotonic()
            await (self._tell(due) if due.stopped else self._post_or_stop(due, now))
            # Delivering a post costs several times what queueing it did, so on a busy machine
            # this slows down, and leaves the process to the commands that people are waiting for.
            rest = min(_REST * (time.monotonic() - began), _LONGEST_REST)
            await asyncio.sleep(max(rest, _SECONDS_BETWEEN_POSTS))

    def _has_room(self) -> bool:
        """While anyone is waiting, only for one: each note in a batch slows the others."""
        count, platform = self._dispatcher.count, self._chat.name
        in_hand = count(lambda post: (post.platform, post.asker) == (platform, NOBODY))
        is_anyone_waiting = count(lambda post: post.asker != NOBODY)
        return in_hand < self._most_in_hand and not (in_hand and is_anyone_waiting)

    async def _post_or_stop(self, schedule: Schedule, now: float) -> None:
        try:
            await self._post(schedule, now)
        except CannotPost as why:
            await stored.stop(self._database, str(why), id=schedule.id)
        except SQLAlchemyError, SommelierError:
            raise  # the database or the worker is away, and it is still due when they are back
        except Exception:  # or this one would hold up all the others
            log.exception("A schedule has to stop.")
            await stored.stop(self._database, "I could not make its post", id=schedule.id)

    async def _post(self, schedule: Schedule, now: float) -> None:
        """Of all that were missed, only the latest may go out."""
        timetable = Timetable.of(schedule)
        latest, queued = timetable.latest_by(now), None
        is_in_time = latest >= max(schedule.due or 0, now - 3600 * _HOURS_LATE[schedule.kind])
        ready = await self._prepare(schedule, latest) if is_in_time else None
        moved_on = schedule._replace(
            due=timetable.next_after(now), palate=ready.palate if ready else schedule.palate
        )
        async with self._database.begin() as connection:
            if await stored.advance(connection, moved_on) and ready:
                queued = await queue_unasked(connection, [ready.post])
        self._dispatcher.send(queued or [])

    async def _tell(self, schedule: Schedule) -> None:
        """The list of schedules and the log say it too, for an admin who takes no messages."""
        command = "weekly" if schedule.kind == "digest" else "daily"
        news = Reply(
            f"I have stopped the {described(schedule)}, in channel {schedule.channel}: "
            f"{schedule.stopped}. Once that is mended, set it again there with: {command}",
            title="A schedule has stopped",
            footer=f"To take it off the list: {command} off {schedule.channel}",
        )
        try:
            async with asyncio.timeout(_SECONDS_TO_TELL):
                await self._chat.tell(schedule.workspace, schedule.admin, news)
        except Exception as error:
            log.warning("Cannot tell an admin that a schedule has stopped: %s", describe(error))
            if not isinstance(error, Unreachable):
                again = time.time() + _SECONDS_BEFORE_TELLING_AGAIN
                await stored.tell_at(self._database, schedule.id, again)
                return
        what = f"stopped the {NAMES[schedule.kind]} in {schedule.channel}: {schedule.stopped}"
        await audit(self._database, "Sommelier", what, schedule.place)
        await stored.tell_at(self._database, schedule.id, None)

    async def _on_lost(self, delivery: Delivery, _: str) -> None:
        if delivery.platform == self._chat.name:
            there = {name: getattr(delivery, name) for name in ("platform", "workspace", "channel")}
            why = "I can't post there"
            await patiently(self._database, lambda: stored.stop(self._database, why, **there))
            self._sleeper.wake()

    def _on_delivered(self, _: Delivery) -> None:
        if self._is_full:
            self._sleeper.wake()
