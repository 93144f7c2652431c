"""The `palates` table: what each workspace's votes have shown, and whose votes have changed since.

Whatever changes a vote marks its palate as due, in the same transaction. So a change that another
process makes, or one just before a crash, is learned too.
"""

import time
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, case, func, null, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.places import Place, columns_of
from bot.store.schema import palates
from generation.request.feedback import Palate


class Due(NamedTuple):
    """A palate's row, as it was before its votes were read."""

    platform: str
    workspace: str
    changes: int
    voided: float
    reset: float


async def mark_due(connection: AsyncConnection, places: Collection[Place], void: bool) -> None:
    """`void` also drops what was learned, at once, and any fit that is under way."""
    now = time.time()
    new = {"due": now, "changes": 0, "voided": now, "reset": 0.0}
    if rows := [{"platform": platform, "workspace": id, **new} for platform, id in sorted(places)]:
        await connection.execute(_marking(is_sqlite(connection), void), rows)


@cache
def _marking(on_sqlite: bool, void: bool) -> Executable:
    adding = upsert(palates, on_sqlite)
    values: dict[str, Any] = {
        "due": func.coalesce(palates.c.due, adding.excluded.due),
        "changes": palates.c.changes + 1,
    }
    if void:
        values |= {"palate": null(), "voided": adding.excluded.voided}
    return adding.on_conflict_do_update(index_elements=palates.primary_key, set_=values)


async def void(database: AsyncEngine, place: Place, reset: bool = False) -> None:
    """After a `reset`, only reviews that are asked for from now on count."""
    async with database.begin() as connection:
        await mark_due(connection, [place], void=True)
        if reset:
            await connection.execute(
                update(palates).filter_by(**columns_of(place)).values(reset=time.time())
            )


async def recheck(database: AsyncEngine, platform: str, allowed: str | None) -> None:
    """On this platform only one workspace may have a palate: others lose theirs, and it gets its
    own if it was kept from having one."""
    here, is_allowed = palates.c.platform == platform, palates.c.workspace == allowed
    has_one = palates.c.palate.is_not(None)
    async with database.begin() as connection:
        await connection.execute(
            update(palates).where(here, ~is_allowed, has_one).values(palate=None)
        )
        await connection.execute(
            update(palates).where(here, is_allowed, ~has_one).values(due=time.time())
        )


async def longest_due(database: AsyncEngine) -> Due | None:
    waiting = select(*palates.c[Due._fields]).where(palates.c.due.is_not(None))
    async with database.connect() as connection:
        row = (await connection.execute(waiting.order_by(palates.c.due).limit(1))).first()
    return Due(*row) if row else None


async def save(database: AsyncEngine, due: Due, palate: Palate | None) -> None:
    """If there have been votes meanwhile, it is due again, behind the others."""
    still_due = case((palates.c.changes != due.changes, time.time()))
    saving = update(palates).filter_by(**columns_of(due[:2]), voided=due.voided)
    async with database.begin() as connection:
        await connection.execute(
            saving.values(palate=palate and palate.model_dump(), due=still_due)
        )


async def postpone(database: AsyncEngine, due: Due) -> None:
    async with database.begin() as connection:
        await connection.execute(
            update(palates).filter_by(**columns_of(due[:2])).values(due=time.time())
        )


async def palate_of(database: AsyncEngine, place: Place) -> tuple[Palate | None, bool]:
    """And whether it has yet to learn from the latest votes."""
    query = select(*palates.c["palate", "due"]).filter_by(**columns_of(place))
    async with database.connect() as connection:
        stored, due = (await connection.execute(query)).first() or (None, None)
    return Palate.model_validate(stored) if stored else None, due is not None
