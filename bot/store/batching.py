"""Lets callers that arrive together share one trip to the database, and one wait for the disk."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from sqlalchemy import Executable, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

log = logging.getLogger(__name__)


_LARGEST_BATCH = 200
_LONGEST_PAUSE = 5
_LONGEST_REST = 0.25


class Batched[Item, Result]:
    """Calls `handle` with whatever has gathered during its last call. Nobody waits for company."""

    def __init__(
        self, handle: Callable[[list[Item]], Awaitable[Sequence[Result]]], rest: float = 0
    ) -> None:
        """After a call it rests `rest` times as long, to leave the database to what is urgent."""
        self._handle, self._rest, self._rested_at = handle, rest, 0.0
        self._turn = asyncio.Lock()
        self._gathering: list[Item] = []
        self._latest: asyncio.Task[Sequence[Result]] | None = None

    async def __call__(self, item: Item) -> Result:
        if not self._latest or len(self._gathering) in (0, _LARGEST_BATCH):
            self._gathering = []
            self._latest = asyncio.create_task(self._run(self._gathering))
        index = len(self._gathering)
        self._gathering.append(item)
        return (await asyncio.shield(self._latest))[index]

    async def settled(self) -> None:
        """Waits for the items given so far."""
        if self._latest:
            await asyncio.wait([self._latest])

    async def _run(self, items: list[Item]) -> Sequence[Result]:
        async with self._turn:
            if self._rest and len(items) < _LARGEST_BATCH:
                await asyncio.sleep(self._rested_at - time.monotonic())
            if self._gathering is items:
                self._gathering = []
            started = time.monotonic()
            results = await self._handle(items)
            ended = time.monotonic()
            self._rested_at = ended + min(self._rest * (ended - started), _LONGEST_REST)
            return results


def persistently[Item](
    database: AsyncEngine, work: Callable[[AsyncConnection, list[Item]], Awaitable[object]]
) -> Callable[[list[Item]], Awaitable[list[None]]]:
    """Does the work in a transaction, and waits out another program's lock or a full disk."""

    async def attempt(items: list[Item]) -> list[None]:
        pause = 0.1
        while True:
            try:
                async with database.begin() as connection:
                    await work(connection, items)
                return [None] * len(items)
            except (exc.OperationalError, exc.TimeoutError) as error:
                log.warning("Waiting to write to the database: %s", error.args[0])
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    return attempt


def batched_write(database: AsyncEngine, statement: Executable) -> Batched[dict[str, Any], None]:
    return Batched(
        persistently(database, lambda connection, rows: connection.execute(statement, rows))
    )
