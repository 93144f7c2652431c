"""Reads reactions back from a platform, for the votes cast while we were not listening."""

import asyncio
import logging
import time

from bot.chat.messages import Chat, PostGone, Unreachable
from bot.ops.logs import describe
from bot.store.queue import Queue
from bot.store.votes import Votes

log = logging.getLogger(__name__)

_DAYS = 14
_MOST_POSTS = 500  # ten minutes' worth at Slack's rate
_SECONDS_BETWEEN_ROUNDS = 6 * 3600
_SECONDS_AFTER_TROUBLE = 60


class ReadBack:
    def __init__(self, chat: Chat, queue: Queue, votes: Votes) -> None:
        self._chat, self._queue, self._votes = chat, queue, votes
        self._due = asyncio.Event()

    def soon(self) -> None:
        self._due.set()

    async def keep_up(self) -> None:
        """After each fresh connection, and now and then, which also finds deleted messages."""
        while await self._due.wait():
            self._due.clear()
            pause = _SECONDS_BETWEEN_ROUNDS if await self.now() else _SECONDS_AFTER_TROUBLE
            timer = asyncio.get_running_loop().call_later(pause, self.soon)
            await self._due.wait()
            timer.cancel()

    async def now(self) -> bool:
        """Newest first. Returns whether it got through them all."""
        platform, since = self._chat.name, time.time() - _DAYS * 86400
        try:
            for posted in await self._votes.latest_posts(platform, since, _MOST_POSTS):
                asked = time.time()
                try:
                    thumbs = await self._chat.thumbs(posted.workspace, posted.post)
                except PostGone:
                    if posted.state != "queued":  # or it is about to get another placeholder
                        await self._queue.finish(posted.order, "removed")
                except Unreachable:
                    continue
                else:
                    await self._votes.reconcile(platform, posted, thumbs, asked)
        except Exception as error:
            log.warning("Cannot read votes back from %s: %s", platform, describe(error))
            return False
        return True
