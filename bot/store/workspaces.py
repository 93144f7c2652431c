"""The `workspaces` table. A workspace has a row once it has a setting, or the bot has joined it."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import func, literal, select, union_all
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.schema import dials, palates, posts, requests, workspaces


async def settings_of(database: AsyncEngine, platform: str, id: str) -> dict[str, Any]:
    query = select(workspaces.c.settings).filter_by(platform=platform, id=id)
    async with database.connect() as connection:
        return await connection.scalar(query) or {}


async def save(
    database: AsyncEngine, platform: str, ids: Collection[str], **values: object
) -> None:
    """Sets these columns, and leaves the others."""
    adding = upsert(workspaces, is_sqlite(database))
    saving = adding.on_conflict_do_update(
        index_elements=workspaces.primary_key, set_={name: adding.excluded[name] for name in values}
    )
    if rows := [{"platform": platform, "id": id, **values} for id in ids]:
        async with database.begin() as connection:
            await connection.execute(saving, rows)


async def installed_as(database: AsyncEngine, platform: str, application: str) -> set[str]:
    query = select(workspaces.c.id).filter_by(platform=platform, installed=application)
    async with database.connect() as connection:
        return set(await connection.scalars(query))


async def has_asked_before(database: AsyncEngine, platform: str, id: str, time: float) -> bool:
    here = select(requests.c.id).filter_by(platform=platform, workspace=id)
    async with database.connect() as connection:
        return bool(await connection.scalar(here.where(requests.c.created < time).limit(1)))


async def post_counts(database: AsyncEngine) -> dict[tuple[str, str], int]:
    """By platform and id, for every workspace that anything is stored about."""
    rows = union_all(
        select(posts.c.platform, posts.c.workspace, literal(1).label("posts")),
        select(workspaces.c.platform, workspaces.c.id, literal(0)),
        *(select(*table.c["platform", "workspace"], literal(0)) for table in (dials, palates)),
    ).subquery()
    which = rows.c["platform", "workspace"]
    query = select(*which, func.sum(rows.c.posts).label("posts")).group_by(*which).order_by(*which)
    async with database.connect() as connection:
        return {(row[0], row[1]): row.posts for row in await connection.execute(query)}
