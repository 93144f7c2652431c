"""Which model version serves a corpus, and which did before."""

import time

from sqlalchemy import insert, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.schema import activations
from generation.folder import HOUSE_PREFIX


class ActiveModel:
    def __init__(self, database: AsyncEngine, corpus: str) -> None:
        self._database = database
        self._corpus = corpus

    async def history(self) -> list[str]:
        """Every activation, oldest first: the last is the active model."""
        query = select(activations.c.model).where(activations.c.corpus == self._corpus)
        async with self._database.connect() as connection:
            return list(await connection.scalars(query.order_by(activations.c.id)))

    async def activate(self, model: str, reason: str) -> None:
        row = {"corpus": self._corpus, "model": model, "created": time.time(), "reason": reason}
        async with self._database.begin() as connection:
            await connection.execute(insert(activations), row)

    async def current(self, house: str) -> str:
        """A house model not seen before takes over from an older one, never from a trained one."""
        history = await self.history()
        if not history or (house not in history and history[-1].startswith(f"{HOUSE_PREFIX}-")):
            await self.activate(house, "house model")
            return house
        return history[-1]
