"""Erases what is stored about a person, or about a workspace."""

import time

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.batching import persistently
from bot.store.database import flush_log, is_sqlite, upsert
from bot.store.schema import forgotten, reactions, requests, reviews, tallies
from bot.store.standings import recount
from generation.request.tasks import read_request

_AT_A_TIME = 500  # so that commands get their turn at the database meanwhile


async def forget_person(database: AsyncEngine, person: str) -> None:
    """Their votes, their typed words, and the reviews that hold those words."""
    now, theirs = time.time(), reactions.c.voter == person
    marking = upsert(forgotten, is_sqlite(database)).values(person=person, erased=now)
    async with database.begin() as connection:
        await connection.execute(
            marking.on_conflict_do_update(index_elements=["person"], set_={"erased": now})
        )
    while True:
        async with database.begin() as connection:
            voted = set(
                await connection.scalars(
                    select(reactions.c.request).where(theirs).limit(_AT_A_TIME)
                )
            )
            await connection.execute(
                delete(reactions).where(theirs, reactions.c.request.in_(voted))
            )
            touched = voted | await _erase_typed(connection, person)
            await recount(connection, touched)
        if not touched:
            return await flush_log(database)


async def _erase_typed(connection: AsyncConnection, person: str) -> set[int]:
    typed = select(*requests.c["id", "request"]).where(requests.c.typist == person)
    rows = (await connection.execute(typed.limit(_AT_A_TIME))).all()
    for order, request in rows:
        blank = {"request": read_request(request).without_typed_text().model_dump(), "typist": None}
        erasing = update(requests).where(requests.c.id == order)
        await connection.execute(erasing.values(**blank, state="removed", address=None))
    orders = {order for order, _ in rows}
    await connection.execute(delete(reviews).where(reviews.c.id.in_(orders)))
    return orders


async def forget_workspace(database: AsyncEngine, platform: str, workspace: str) -> None:
    some = select(requests.c.id).filter_by(platform=platform, workspace=workspace).limit(_AT_A_TIME)
    finished = False

    async def erase_some(connection: AsyncConnection, _: list[None]) -> None:
        nonlocal finished
        erased = await connection.execute(delete(requests).where(requests.c.id.in_(some)))
        await connection.execute(delete(tallies).filter_by(platform=platform, workspace=workspace))
        finished = not erased.rowcount

    while not finished:
        await persistently(database, erase_some)([])
    await flush_log(database)
