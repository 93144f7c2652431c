"""Erases what is stored about a post, a person or a workspace. Each is safe to repeat."""

import time
from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select, true, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import flush_log, is_sqlite, upsert
from bot.store.games import forget_games, forget_player
from bot.store.places import WORKSPACE_TABLES, is_in
from bot.store.schema import (
    HAS_CONTENT,
    blocked,
    blocked_in,
    facts,
    forgotten,
    notes,
    picks,
    posts,
    reactions,
    requests,
    retrains,
    reviews,
    schedules,
    tallies,
    workspaces,
)
from bot.store.slack_tokens import delete_tokens
from bot.store.standings import recount

_AT_A_TIME = 500  # so that commands get their turn at the database meanwhile


async def erase_posts(database: AsyncEngine, ids: Collection[int]) -> None:
    """Their requests, their reviews, and the votes on those."""
    await _erase_requests(database, requests.c.post.in_(ids) & requests.c.request.is_not(None))
    await flush_log(database)


async def forget_person(database: AsyncEngine, person: str) -> None:
    """Their notes, their votes, whatever holds words that they typed, and their requests
    that still wait."""
    now = time.time()
    marking = upsert(forgotten, is_sqlite(database)).values(person=person, erased=now)
    async with database.begin() as connection:
        await connection.execute(
            marking.on_conflict_do_update(index_elements=["person"], set_={"erased": now})
        )
        await connection.execute(delete(notes).filter_by(person=person))
        voted_in = select(*requests.c["platform", "workspace"]).join(reactions)
        learned_from_them = tuple_(*schedules.c["platform", "workspace"]).in_(
            voted_in.where(reactions.c.voter == person).union(
                select(*picks.c["platform", "workspace"]).filter_by(voter=person)
            )
        )
        await connection.execute(update(schedules).where(learned_from_them).values(palate=None))
        await forget_player(connection, person)
    waiting = (requests.c.asker == person) & (requests.c.state == "queued")
    await _erase_requests(database, (requests.c.typist == person) | waiting)
    await _erase_votes(database, reactions.c.voter == person)
    await flush_log(database)


async def forget_everyone(database: AsyncEngine) -> None:
    """For when the key is lost, and nobody could have their own part erased any more."""
    await _erase_requests(database, requests.c.typist.is_not(None))
    await _erase_votes(database, true())
    async with database.begin() as connection:
        for table in (blocked, blocked_in, forgotten, notes):
            await connection.execute(delete(table))
        await connection.execute(update(schedules).values(palate=None))
        await forget_player(connection, None)
        await delete_tokens(connection)
        # Or a workspace without its token would be taken for uninstalled, and erased.
        await connection.execute(update(workspaces).values(installed=None))
        # Or reading reactions back would restore the votes of those who had been forgotten.
        await connection.execute(update(requests).values(votable=False))
    await flush_log(database)


async def erase_unfinished(database: AsyncEngine, platform: str, workspace: str) -> None:
    """The posts that a workspace is still owed."""
    owed = update(posts).filter_by(platform=platform, workspace=workspace).where(HAS_CONTENT)
    async with database.begin() as connection:
        await connection.execute(owed.values(address=None, content=None))
    here = is_in(requests, (platform, workspace))
    await _erase_requests(database, here & (requests.c.state == "queued"))
    await flush_log(database)


async def forget_workspace(database: AsyncEngine, platform: str, workspace: str) -> None:
    """Its own row goes last, so that an erasure that was cut short is found and finished."""
    here = {"platform": platform, "workspace": workspace}
    some = select(posts.c.id).filter_by(**here).limit(_AT_A_TIME)
    while True:
        async with database.begin() as connection:
            erased = await connection.execute(delete(posts).where(posts.c.id.in_(some)))
            await connection.execute(delete(tallies).filter_by(**here))
            if not erased.rowcount:
                await _erase_the_rest(connection, platform, workspace)
                break
    await flush_log(database)


async def _erase_the_rest(connection: AsyncConnection, platform: str, workspace: str) -> None:
    shown_there = retrains.c.destination["workspace"].as_string() == workspace
    for statement in (
        *(delete(table).where(is_in(table, (platform, workspace))) for table in WORKSPACE_TABLES),
        update(retrains).filter_by(platform=platform).where(shown_there).values(destination=None),
        delete(workspaces).filter_by(platform=platform, id=workspace),
    ):
        await connection.execute(statement)
    if platform == "slack":
        await connection.execute(delete(facts).filter_by(name="slack home", value=workspace))
        await delete_tokens(connection, team_id=workspace)


async def _erase_requests(database: AsyncEngine, which: ColumnElement[bool]) -> None:
    """An empty row stays, which counts toward its asker's limit and lets them press Remove."""
    some = select(*requests.c["id", "post"]).where(which).limit(_AT_A_TIME)
    empty = {"request": None, "typist": None, "state": "removed", "votable": False}
    while True:
        async with database.begin() as connection:
            if not (post_of := {row.id: row.post for row in await connection.execute(some)}):
                return
            ids, their_posts = list(post_of), posts.c.id.in_(post_of.values())
            await connection.execute(update(requests).where(requests.c.id.in_(ids)).values(empty))
            await connection.execute(
                update(posts).where(their_posts).values(address=None, content=None, missing=None)
            )
            await forget_games(connection, post_of.values())
            await connection.execute(delete(reviews).where(reviews.c.id.in_(ids)))
            await connection.execute(delete(reactions).where(reactions.c.request.in_(ids)))
            await recount(connection, ids)


async def _erase_votes(database: AsyncEngine, which: ColumnElement[bool]) -> None:
    some = select(reactions.c.request).where(which).limit(_AT_A_TIME)
    while True:
        async with database.begin() as connection:
            if not (voted := set(await connection.scalars(some))):
                return
            await connection.execute(delete(reactions).where(which, reactions.c.request.in_(voted)))
            await recount(connection, voted)
