"""Catches up with what happened while we were not listening: votes, deleted messages, uninstalls.

A message that the platform twice says is not there is missing: its review is hidden, and comes
back if the message does. Only after a day of that is it erased.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Chat, PostGone, Unreachable
from bot.ops.logs import describe
from bot.store.erasure import erase_posts
from bot.store.failures import explain
from bot.store.posts import Posted, posts_to_read, set_missing
from bot.store.votes import Votes

log = logging.getLogger(__name__)

_DAY = 86400
_DAYS_BACK = 14
_MOST_POSTS = 500  # ten minutes' worth at Slack's rate
_SECONDS_BETWEEN_ROUNDS = 6 * 3600
_SECONDS_AFTER_TROUBLE = 60
_SECONDS_BEFORE_ASKING_AGAIN = 2


class ReadBack:
    def __init__(self, chat: Chat, database: AsyncEngine, votes: Votes) -> None:
        self._chat, self._database, self._votes = chat, database, votes
        self._due = asyncio.Event()

    def soon(self) -> None:
        self._due.set()

    async def keep_up(self) -> None:
        """A round after each fresh connection, and now and then. What fails in a round is tried
        again each minute until the next."""
        await self._due.wait()
        while True:
            self._due.clear()
            timer = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_ROUNDS, self.soon)
            failed = await self.round()
            while not self._due.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._due.wait(), _SECONDS_AFTER_TROUBLE)
                    break
                failed = await (self.round() if failed is None else self._read_all(failed))
            timer.cancel()

    async def round(self) -> list[Posted] | None:
        """Returns the posts that could not be read, or None if it could not begin."""
        since = time.time() - _DAYS_BACK * _DAY
        try:
            await self._chat.check_installations()
        except Exception as error:  # the next round will tell
            log.warning(
                "Cannot check the installs on %s: %s", self._chat.name, self._describe(error)
            )
        try:
            posts = await posts_to_read(self._database, self._chat.name, since, _MOST_POSTS)
        except Exception as error:
            log.warning("Cannot list the posts to read back: %s", self._describe(error))
            return None
        return await self._read_all(posts)

    def _describe(self, error: Exception) -> str:
        if isinstance(error, SQLAlchemyError):
            return explain(error, self._database.url)
        return describe(error)

    async def _read_all(self, posts: Sequence[Posted], asked_before: bool = False) -> list[Posted]:
        failed, not_found, trouble = [], [], ""
        for posted in posts:
            try:
                if not await self._read(posted, asked_before):
                    not_found.append(posted)
            except Exception as error:
                failed.append(posted)
                trouble = self._describe(error)
        if failed:
            log.warning("Cannot read %d posts on %s: %s", len(failed), self._chat.name, trouble)
        if not_found:
            await asyncio.sleep(_SECONDS_BEFORE_ASKING_AGAIN)
            failed += await self._read_all(not_found, asked_before=True)
        return failed

    async def _read(self, posted: Posted, asked_before: bool) -> bool:
        """Returns False if the message was not found, and should be asked for again."""
        asked = time.time()
        try:
            if not posted.post:
                raise Unreachable("it was posted without an id")
            thumbs = await self._chat.thumbs(posted.workspace, posted.post)
        except (PostGone, Unreachable) as error:
            is_gone = isinstance(error, PostGone) and not posted.is_queued  # or it is replaced
            if is_gone and not asked_before:
                return False
            # A refusal says less than "not found" does: a scope or a permission may come back.
            patience = _DAY if is_gone else _DAYS_BACK * _DAY
            if posted.missing is not None and asked - posted.missing > patience:
                await erase_posts(self._database, [posted.id])
            elif is_gone:
                await set_missing(self._database, posted.id, True)
        else:
            if posted.missing is not None:
                await set_missing(self._database, posted.id, False)
            await self._votes.reconcile(self._chat.name, posted, thumbs, asked)
        return True
