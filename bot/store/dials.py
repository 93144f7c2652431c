"""The `dials` table: the word lists that a workspace's admins have made for it alone."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import flush_log, is_sqlite, upsert
from bot.store.places import Place, columns_of, is_in
from bot.store.schema import dials
from generation.dials.dial import Dial


async def dials_in(database: AsyncEngine, place: Place) -> list[Dial]:
    query = select(*dials.c["name", "words"]).where(is_in(dials, place))
    async with database.connect() as connection:
        rows = await connection.execute(query.order_by(dials.c.name))
    return [
        Dial(name=name, owner="workspace", weights=dict.fromkeys(words, 1.0))
        for name, words in rows
    ]


async def add_dial(
    database: AsyncEngine, place: Place, name: str, words: Sequence[str], most: int
) -> bool:
    """False, with nothing changed, if the name is taken or the workspace has `most` already."""
    here = columns_of(place)
    adding = upsert(dials, is_sqlite(database)).values(**here, name=name, words=list(words))
    counting = select(func.count()).select_from(dials).filter_by(**here)
    async with database.begin() as connection:
        if (await connection.scalar(counting) or 0) >= most:
            return False
        return bool(
            await connection.scalar(adding.on_conflict_do_nothing().returning(dials.c.name))
        )


async def remove_dial(database: AsyncEngine, place: Place, name: str) -> bool:
    """False if there is none of that name."""
    removing = delete(dials).filter_by(**columns_of(place), name=name)
    async with database.begin() as connection:
        removed = await connection.execute(removing)
    await flush_log(database)
    return bool(removed.rowcount)
