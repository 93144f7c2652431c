"""Lets callers that arrive together share one trip to the database, and one wait for the disk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

from sqlalchemy import Executable
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.asyncio import AsyncEngine

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_BATCH = 500
_PAUSES = (0.1, 1, 5, 15, 30, 60)


class Batched(Generic[Item, Result]):
    """Calls `handle` with whatever has gathered during its last call. Nobody waits for company."""

    def __init__(self, handle: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._handle = handle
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
            if self._gathering is items:
                self._gathering = []
            return await self._handle(items)


def batched_write(database: AsyncEngine, statement: Executable) -> Batched[dict[str, Any], None]:
    async def write(rows: list[dict[str, Any]]) -> list[None]:
        for pause in (*_PAUSES, None):
            try:
                async with database.begin() as connection:
                    await connection.execute(statement, rows)
                break
            except OperationalError:  # locked by another program, or a full disk
                if pause is None:
                    raise
                await asyncio.sleep(pause)
        return [None] * len(rows)

    return Batched(write)
