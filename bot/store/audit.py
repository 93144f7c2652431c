"""The audit log: what admins have done, by name."""

import time
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.places import Place
from bot.store.schema import audit_log


class Entry(NamedTuple):
    created: float
    who: str
    what: str


async def audit(database: AsyncEngine, who: str, what: str, about: Place | None = None) -> None:
    """`about` is for an action that concerns one workspace alone, and is erased with it."""
    row = {"created": time.time(), "who": who, "what": what}
    async with database.begin() as connection:
        await connection.execute(insert(audit_log), row | _scope(about))


async def latest_entries(
    database: AsyncEngine, most: int, about: Place | None = None, skip: int = 0
) -> list[Entry]:
    """Newest first: one workspace's, or else those that concern the whole bot."""
    query = select(*audit_log.c[Entry._fields]).filter_by(**_scope(about))
    newest_first = query.order_by(audit_log.c.id.desc())
    async with database.connect() as connection:
        rows = await connection.execute(newest_first.limit(most).offset(skip))
        return [Entry(*row) for row in rows]


def _scope(about: Place | None) -> dict[str, str | None]:
    platform, workspace = about or (None, None)
    return {"platform": platform, "workspace": workspace}
