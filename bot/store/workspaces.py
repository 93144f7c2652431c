"""The `workspaces` table. A workspace has a row once it has a setting, or the bot has joined it."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Table,
    delete,
    exists,
    func,
    literal,
    select,
    union_all,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.places import WORKSPACE_TABLES, Place
from bot.store.schema import (
    blocked_in,
    facts,
    posts,
    requests,
    schedules,
    workspaces,
)
from bot.store.slack_tokens import delete_tokens

type Stored = dict[str, Any]

REVOKED = "revoked"
"""In place of an application, for a workspace whose token has been reset. No check takes that for
an uninstall."""


def is_removed(table: Table) -> ColumnElement[bool]:
    """Whether a row is of a workspace that has removed the bot, and is waiting to be erased."""
    return exists().where(_owns(table), workspaces.c.removed.is_not(None))


def is_out_of_reach(table: Table) -> ColumnElement[bool]:
    """The same, or the bot has no token for it just now."""
    return is_removed(table) | exists().where(_owns(table), workspaces.c.installed == REVOKED)


def _owns(table: Table) -> ColumnElement[bool]:
    return (workspaces.c.platform == table.c.platform) & (workspaces.c.id == table.c.workspace)


async def settings_of(database: AsyncEngine, places: Sequence[Place]) -> list[Stored]:
    platforms, ids = map(set, zip(*places, strict=True))
    found = await _settings_where(
        database, workspaces.c.platform.in_(platforms) & workspaces.c.id.in_(ids)
    )
    return [found.get(place, {}) for place in places]


async def settings_of_blockers(database: AsyncEngine) -> dict[Place, Stored]:
    """Of every workspace that blocks anyone, by its settings or by `blocked_in`."""
    has_a_list = workspaces.c.settings["blocked_users"].as_string().is_not(None)
    return await _settings_where(database, has_a_list | exists().where(_owns(blocked_in)))


async def _settings_where(database: AsyncEngine, which: ColumnElement[bool]) -> dict[Place, Stored]:
    query = select(*workspaces.c["platform", "id", "settings"]).where(which)
    async with database.connect() as connection:
        return {(row.platform, row.id): row.settings for row in await connection.execute(query)}


async def revise_settings(
    database: AsyncEngine, place: Place, revise: Callable[[Stored], Stored]
) -> Stored:
    """In one transaction, so that no change undoes another."""
    platform, id = place
    async with database.begin() as connection:
        settings = revise(await _stored(connection, place))
        await _save(connection, platform, [id], settings=settings)
    return settings


async def mark_installed(
    database: AsyncEngine, platform: str, application: str, ids: Collection[str]
) -> None:
    """Where the bot is back, its schedules start again: being removed may be what stopped them."""
    removed = select(workspaces.c.id).where(workspaces.c.removed.is_not(None))
    async with database.begin() as connection:
        if back := set(await connection.scalars(removed.filter_by(platform=platform))) & set(ids):
            theirs = update(schedules).filter_by(platform=platform)
            await connection.execute(
                theirs.where(
                    schedules.c.workspace.in_(back), schedules.c.stopped.is_not(None)
                ).values(stopped=None, due=time.time())
            )
        await _save(connection, platform, ids, installed=application, removed=None)


async def mark_removed(database: AsyncEngine, place: Place, when: float) -> None:
    """Its token goes at once. Hearing the news twice does not put off its erasure."""
    platform, id = place
    marking = update(workspaces).filter_by(platform=platform, id=id, removed=None)
    async with database.begin() as connection:
        settings = await _stored(connection, place)
        settings.pop("welcomed", None)
        await _save(connection, platform, [id], installed=None, settings=settings)
        await connection.execute(marking.values(removed=when))
        if platform == "slack":
            await connection.execute(delete(facts).filter_by(name="slack home", value=id))
            await delete_tokens(connection, team_id=id)


async def first_removed_before(database: AsyncEngine, when: float) -> Place | None:
    query = select(*workspaces.c["platform", "id"]).where(workspaces.c.removed <= when)
    async with database.connect() as connection:
        row = (await connection.execute(query.limit(1))).first()
    return (row.platform, row.id) if row else None


async def _stored(connection: AsyncConnection, place: Place) -> Stored:
    query = select(workspaces.c.settings).filter_by(platform=place[0], id=place[1])
    return await connection.scalar(query) or {}


async def _save(
    connection: AsyncConnection, platform: str, ids: Collection[str], **values: object
) -> None:
    """Sets these columns, and leaves the others."""
    adding = upsert(workspaces, is_sqlite(connection))
    saving = adding.on_conflict_do_update(
        index_elements=workspaces.primary_key, set_={name: adding.excluded[name] for name in values}
    )
    if rows := [{"platform": platform, "id": id, **values} for id in ids]:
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
        *(
            select(
                *table.c["platform", "workspace"], literal(int(table is posts)).label("posts")
            ).where(table.c.workspace.is_not(None))
            for table in WORKSPACE_TABLES
        ),
        select(workspaces.c.platform, workspaces.c.id, literal(0)),
    ).subquery()
    which = rows.c["platform", "workspace"]
    query = select(*which, func.sum(rows.c.posts).label("posts")).group_by(*which).order_by(*which)
    async with database.connect() as connection:
        return {(row[0], row[1]): row.posts for row in await connection.execute(query)}
