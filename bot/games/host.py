"""Keeps the posts of blind rounds up to date: the count of guesses, and then the answer.

One task at a time has a round in hand, so a late count can never overwrite its answer.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import TTLCache
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Chat, PostGone, Unreachable
from bot.delivery.jobs import Delivery
from bot.delivery.retrying import deliver_once, if_possible
from bot.delivery.sleeper import Sleeper
from bot.games import round_post
from bot.ops.logs import describe
from bot.store import rounds as stored
from bot.store.guesses import Guesses
from bot.store.people import Pseudonyms
from bot.store.places import Place
from bot.store.rounds import Round

log = logging.getLogger(__name__)

# For all of a workspace's rounds together. Slack allows 50 edits a minute, reviews included.
_SECONDS_BETWEEN_COUNTS = 3
_SECONDS_AFTER_TROUBLE = 5
_AT_ONCE, _AT_A_TIME = 200, 10


class RoundHost:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self.guesses, self.sleeper = Guesses(database, people), Sleeper(database)
        self._database = database
        self._chats: dict[str, Chat] = {}
        self._in_hand: dict[int, asyncio.Task[None]] = {}
        self._next_count: TTLCache[Place, float] = TTLCache(100_000, _SECONDS_BETWEEN_COUNTS)

    def attend(self, chat: Chat) -> None:
        """Call once it has connected."""
        self._chats[chat.name] = chat
        self.sleeper.wake()

    def notice(self, delivered: Delivery) -> None:
        if delivered.layout == stored.LAYOUT:  # its clock has started
            self.sleeper.wake()

    async def keep_up(self) -> None:
        try:
            await self.sleeper.keep_up(self._start_due)
        finally:
            for task in self._in_hand.values():
                task.cancel()

    async def settled(self) -> None:
        """Waits for the edits that are due by now."""
        await self._start_due()
        if self._in_hand:
            await asyncio.wait(self._in_hand.values())

    async def _start_due(self) -> float | None:
        if len(self._in_hand) >= _AT_ONCE:
            return None  # each wakes the sleeper as it ends
        busy = list(self._in_hand)
        for round in await stored.next_due(self._database, list(self._chats), busy, _AT_A_TIME):
            if round.due and round.due > time.time():
                return round.due
            if round.id not in self._in_hand:
                self._in_hand[round.id] = asyncio.create_task(self._update(round))
                self.sleeper.wake()  # more may be due
        return None

    async def _update(self, round: Round) -> None:
        try:
            await (self._count(round) if round.is_open else self._reveal(round))
        except Exception as error:  # it is still due
            log.warning("A blind round has to wait: %s", describe(error))
            await asyncio.sleep(_SECONDS_AFTER_TROUBLE)
        finally:
            del self._in_hand[round.id]
            self.sleeper.wake()

    async def _count(self, round: Round) -> None:
        place, chat = (round.platform, round.to.workspace), self._chats[round.platform]
        if turn := self._next_count.get(place):
            await stored.postpone(self._database, round.id, turn)
            return
        self._next_count[place] = time.time() + _SECONDS_BETWEEN_COUNTS
        guesses = await stored.postpone(self._database, round.id, round.closes or 0)
        if round.to.post:  # where we cannot edit, a count is not worth a message
            address = round.to.address.copy()
            address.pop("response_url", None)
            reply = round_post.question(round.puzzle, round.note, address, guesses)
            await if_possible(chat, chat.deliver(replace(round.to, address=address), reply))

    async def _reveal(self, round: Round) -> None:
        """Where the post is beyond reach, its buttons still tell the answer."""
        reply = round_post.answer(round, await self.guesses.close(round))
        record = partial(stored.record_address, self._database, round.id)
        with suppress(PostGone, Unreachable):
            await deliver_once(self._chats[round.platform], round.to, reply, record)
        await record(None)
