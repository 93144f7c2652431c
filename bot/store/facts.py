"""The few single values that the bot remembers about itself."""

from typing import Literal

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.schema import facts

Fact = Literal["people key", "slack home", "slack checked", "discord sign-ins"]


async def fact(database: AsyncEngine, name: Fact) -> str | None:
    async with database.connect() as connection:
        value: str | None = await connection.scalar(select(facts.c.value).filter_by(name=name))
    return value


async def set_fact(database: AsyncEngine, name: Fact, value: str) -> None:
    setting = upsert(facts, is_sqlite(database)).values(name=name, value=value)
    async with database.begin() as connection:
        await connection.execute(
            setting.on_conflict_do_update(index_elements=["name"], set_={"value": value})
        )
