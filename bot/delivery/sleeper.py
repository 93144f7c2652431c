"""Runs timed rows. The database says what is due, and this is only the alarm clock."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.failures import log_failure

_LONGEST_SLEEP = 60  # the loop's clock knows nothing of a suspended machine or a corrected time
_SECONDS_AFTER_TROUBLE = 5


class Sleeper:
    def __init__(self, database: AsyncEngine) -> None:
        self._database, self._woken = database, asyncio.Event()

    def wake(self) -> None:
        """Call after committing a row that may be due sooner than the others."""
        self._woken.set()

    async def keep_up(self, run_due: Callable[[], Awaitable[float | None]]) -> None:
        """`run_due` does what is due, and returns when more will be, in seconds since 1970."""
        while True:
            self._woken.clear()
            try:
                due = await run_due()
            except Exception as error:
                log_failure("Something timed has to wait.", error, self._database.url)
                due = time.time() + _SECONDS_AFTER_TROUBLE
            seconds = min((math.inf if due is None else due) - time.time(), _LONGEST_SLEEP)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), seconds)
