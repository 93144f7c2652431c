"""Lets callers that arrive together share one trip to the database, and one wait for the disk."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from sqlalchemy import Executable, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from bot.store.failures import explain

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


async def patiently[Result](database: AsyncEngine, work: Callable[[], Awaitable[Result]]) -> Result:
    """Repeats the work until another program's lock, a full disk or an outage has passed."""

    def warn(state: RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, exc.SQLAlchemyError)
        log.warning("Waiting for the database: %s", explain(error, database.url))

    async def attempt() -> Result:
        return await work()

    return await AsyncRetrying(
        retry=retry_if_exception_type((exc.OperationalError, exc.TimeoutError)),
        wait=wait_exponential(0.1, max=_LONGEST_PAUSE),
        before_sleep=warn,
    )(attempt)


def persistently[Item](
    database: AsyncEngine, work: Callable[[AsyncConnection, list[Item]], Awaitable[object]]
) -> Callable[[list[Item]], Awaitable[list[None]]]:
    """What a `Batched` calls to do the work patiently, in one transaction."""

    async def transaction(items: list[Item]) -> list[None]:
        async with database.begin() as connection:
            await work(connection, items)
        return [None] * len(items)

    return lambda items: patiently(database, lambda: transaction(items))


def batched_write(database: AsyncEngine, statement: Executable) -> Batched[dict[str, Any], None]:
    return Batched(
        persistently(database, lambda connection, rows: connection.execute(statement, rows))
    )
