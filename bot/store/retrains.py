"""Retrains, running and ended."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, insert, select, true, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.batching import persistently
from bot.store.duels import count_picks
from bot.store.schema import retrains, tallies


class Retrain(NamedTuple):
    name: str
    created: float
    platform: str
    parent: str
    about: str
    votes: int
    """How many there were in all when it began."""
    destination: dict[str, Any] | None = None
    """Where its progress is shown. It may hold a secret, so it is erased after use."""
    state: str = "running"
    model: str | None = None
    reason: str = ""


class Retrains:
    def __init__(self, database: AsyncEngine) -> None:
        self._database = database

    async def add(self, retrain: Retrain) -> None:
        async with self._database.begin() as connection:
            await connection.execute(insert(retrains), retrain._asdict())

    async def change(self, name: str, **values: object) -> None:
        changing = update(retrains).where(retrains.c.name == name).values(**values)
        await persistently(self._database, lambda connection, _: connection.execute(changing))([])

    async def latest(self) -> Retrain | None:
        return next(iter(await self._newest_first(true(), 1)), None)

    async def unreported(self, platform: str) -> list[Retrain]:
        return await self._newest_first(
            retrains.c.destination.is_not(None) & (retrains.c.platform == platform)
        )

    async def learned_until(self, model: str) -> float:
        made = await self._newest_first(retrains.c.model == model)
        return made[0].created if made else 0.0

    async def _newest_first(
        self, condition: ColumnElement[bool], most: int | None = None
    ) -> list[Retrain]:
        query = select(retrains).where(condition).order_by(retrains.c.created.desc()).limit(most)
        async with self._database.connect() as connection:
            return [Retrain(**row) for row in (await connection.execute(query)).mappings()]

    async def votes_so_far(self) -> int:
        async with self._database.connect() as connection:
            thumbs = await connection.scalar(select(func.sum(tallies.c.up + tallies.c.down))) or 0
        return thumbs + await count_picks(self._database)
