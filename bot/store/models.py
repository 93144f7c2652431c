"""Which model version serves a corpus, and which did before."""

import time
from itertools import takewhile

from sqlalchemy import func, insert, select, text
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.schema import activations, house_models
from generation.artifacts.folder import HOUSE_PREFIX
from generation.errors import SommelierError


async def active_models(database: AsyncEngine) -> dict[str, str]:
    """By corpus."""
    latest = select(func.max(activations.c.id)).group_by(activations.c.corpus)
    query = select(*activations.c["corpus", "model"]).where(activations.c.id.in_(latest))
    async with database.connect() as connection:
        return dict((await connection.execute(query)).all())


async def corpus_of(database: AsyncEngine, model: str) -> str | None:
    async with database.connect() as connection:
        corpus: str | None = await connection.scalar(
            select(activations.c.corpus).filter_by(model=model)
        )
    return corpus


class ActiveModel:
    def __init__(self, database: AsyncEngine, corpus: str) -> None:
        self._database = database
        self._corpus = corpus
        mine = activations.c.corpus == corpus
        self._newest_first = (
            select(activations.c.model).where(mine).order_by(activations.c.id.desc())
        )

    async def history(self) -> list[str]:
        """Every activation, newest first: the first is the active model."""
        async with self._database.connect() as connection:
            return list(await connection.scalars(self._newest_first))

    async def previous(self) -> str:
        """From where the active one first came in, so that rolling back twice goes back two."""
        history = await self.history()
        if not history:
            raise SommelierError(f"The {self._corpus} corpus has no model.")
        if not (earlier := list(takewhile(history[0].__ne__, reversed(history)))):
            raise SommelierError(f"{history[0]} was the first model. Name one that `models` lists.")
        return earlier[-1]

    async def activate(self, model: str, reason: str) -> None:
        async with self._database.begin() as connection:
            await self._activate(connection, model, reason)

    async def compare_and_set(self, expected: str | None, model: str, reason: str) -> bool:
        """Activates a new model if `expected` is still the active one. Returns whether it is now
        active, so it is safe to repeat; a model that has since been left does not come back."""
        async with self._database.begin() as connection:
            await _lock_activations(connection)
            history = list(await connection.scalars(self._newest_first))
            current = next(iter(history), None)
            if current != expected or model in history:
                return current == model
            await self._activate(connection, model, reason)
        return True

    async def offer_house(self, house: str) -> None:
        """A house model not met before takes over from an older one, never from a trained one."""
        async with self._database.connect() as connection:
            if await connection.scalar(select(house_models.c.model).filter_by(model=house)):
                return
        async with self._database.begin() as connection:
            await _lock_activations(connection)
            meeting = (
                upsert(house_models, is_sqlite(connection))
                .values(model=house)
                .on_conflict_do_nothing()
            )
            if await connection.scalar(meeting.returning(house_models.c.model)):
                active = await connection.scalar(self._newest_first)
                if not active or active.startswith(f"{HOUSE_PREFIX}-"):
                    await self._activate(connection, house, "house model")

    async def _activate(self, connection: AsyncConnection, model: str, reason: str) -> None:
        row = {"corpus": self._corpus, "model": model, "created": time.time(), "reason": reason}
        await connection.execute(insert(activations), row)


async def _lock_activations(connection: AsyncConnection) -> None:
    """Until the transaction ends, so that no other process switches between a read and a write."""
    lock = (
        "BEGIN IMMEDIATE" if is_sqlite(connection) else "LOCK TABLE activations IN EXCLUSIVE MODE"
    )
    await connection.execute(text(lock))
