"""Running totals of votes, so that `top` and `stats` never have to count.

They are derived from the reactions, and `recount` keeps them right in the same transaction.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Executable,
    Integer,
    Subquery,
    bindparam,
    cast,
    delete,
    exists,
    func,
    insert,
    select,
    true,
)
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import is_sqlite, upsert
from bot.store.palates import mark_due
from bot.store.places import Place, is_in
from bot.store.schema import blocked, blocked_in, reactions, requests, reviews, standings, tallies

_Z = 1.96
_FAVOURITES = 5
_COUNTS = ("reviews", "up", "down")
_TALLY_KEY = ("platform", "workspace", "model", "engine")


class Favourite(NamedTuple):
    variety: str
    text: str
    up: int
    down: int


class Tally(NamedTuple):
    model: str
    engine: str
    reviews: int
    up: int
    down: int


def wilson(up: float, down: float) -> tuple[float, float]:
    """The 95% interval for the share of thumbs that are up."""
    votes = up + down
    centre, reach = up + _Z**2 / 2, _Z * math.sqrt(up * down / votes + _Z**2 / 4)
    return max(0.0, (centre - reach) / (votes + _Z**2)), (centre + reach) / (votes + _Z**2)


def votes_where(condition: ColumnElement[bool]) -> Subquery:
    """Each person's one vote on each request. Up and down cancel, however many are held, and a
    blocked person has none."""
    vote = (func.max(reactions.c.direction) + func.min(reactions.c.direction)) // 2
    return (
        select(reactions.c.request, reactions.c.voter, vote.label("vote"))
        .where(reactions.c.held, reactions.c.voter.not_in(select(blocked.c.person)), condition)
        .group_by(reactions.c.request, reactions.c.voter)
        .subquery()
    )


_ASKED = requests.alias("asked")
COUNTS_IN_ITS_WORKSPACE = ~exists().where(
    _ASKED.c.id == reactions.c.request,
    blocked_in.c.platform == _ASKED.c.platform,
    blocked_in.c.workspace == _ASKED.c.workspace,
    blocked_in.c.person == reactions.c.voter,
)
"""Of a reaction. The shared model does not ask this, so that no workspace's admins can pick the
votes that it learns from."""

_IDS: BindParameter[list[int]] = bindparam("ids", expanding=True)
_VOTES = votes_where(reactions.c.request.in_(_IDS) & COUNTS_IN_ITS_WORKSPACE)
_FORGET = delete(standings).where(standings.c.id.in_(_IDS)).returning(standings)
_COUNT = (
    select(
        *requests.c["id", "platform", "workspace", "channel"],
        *reviews.c["model", "engine"],
        func.count().filter(_VOTES.c.vote > 0).label("up"),
        func.count().filter(_VOTES.c.vote < 0).label("down"),
        ((requests.c.state == "delivered") & requests.c.typist.is_(None)).label("may_show"),
    )
    .select_from(requests.join(reviews).outerjoin(_VOTES, _VOTES.c.request == requests.c.id))
    .where(requests.c.id.in_(_IDS))
    .group_by(requests.c.id, reviews.c.id)
    .having(requests.c.state.in_(["delivered", "removed"]))  # in WHERE, SQLite would scan by it
)


@cache
def _adding_to_tallies(on_sqlite: bool) -> Executable:
    adding = upsert(tallies, on_sqlite)
    sums = {name: tallies.c[name] + adding.excluded[name] for name in _COUNTS}
    return adding.on_conflict_do_update(index_elements=tallies.primary_key, set_=sums)


async def recount(connection: AsyncConnection, request_ids: Collection[int]) -> None:
    ids = {"ids": list(request_ids)}
    before = [dict(row) for row in (await connection.execute(_FORGET, ids)).mappings()]
    after = [dict(row) for row in (await connection.execute(_COUNT, ids)).mappings()]
    changes: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sign, rows in (-1, before), (1, after):
        for row in rows:
            change = changes[tuple(row[name] for name in _TALLY_KEY)]
            change.update(reviews=sign, up=sign * row["up"], down=sign * row["down"])
    for row in after:
        liked = row.pop("may_show") and row["up"] > row["down"]
        row["rank"] = wilson(row["up"], row["down"])[0] if liked else None
    if after:
        await connection.execute(insert(standings), after)
    if changes:
        rows = [dict(zip(_TALLY_KEY, key, strict=True)) | c for key, c in changes.items()]
        await connection.execute(_adding_to_tallies(is_sqlite(connection)), rows)
    await _mark_palates(connection, before, after)


async def _mark_palates(
    connection: AsyncConnection, before: list[dict[str, Any]], after: list[dict[str, Any]]
) -> None:
    """One that may have learned from a vote that is now gone does not wait to be fitted again."""
    now = {row["id"]: row for row in after}
    withdrawn = {
        (row["platform"], row["workspace"])
        for row in before
        if any(row[side] > now.get(row["id"], {}).get(side, 0) for side in ("up", "down"))
    }
    voted = {(row["platform"], row["workspace"]) for row in after if row["up"] or row["down"]}
    await mark_due(connection, withdrawn, void=True)
    await mark_due(connection, voted - withdrawn, void=False)


async def favourites(
    database: AsyncEngine,
    platform: str,
    workspace: str,
    channel: str,
    period: tuple[float, float] | None = None,
) -> list[Favourite]:
    """Of all time, or of those that were asked for between two times."""
    query = (
        select(*reviews.c["variety", "text"], *standings.c["up", "down"])
        .join_from(standings, reviews, standings.c.id == reviews.c.id)
        .where(is_in(standings, (platform, workspace)))
        .where(standings.c.channel == channel, standings.c.rank.is_not(None))
        .order_by(standings.c.rank.desc(), standings.c.id.desc())
        .limit(_FAVOURITES)
    )
    if period:
        asked = select(requests.c.created).where(requests.c.id == standings.c.id)
        query = query.where(asked.scalar_subquery().between(*period))
    async with database.connect() as connection:
        return [Favourite(*row) for row in await connection.execute(query)]


async def tallies_of(database: AsyncEngine, place: Place | None) -> list[Tally]:
    """For a workspace, or for all. The busiest model and engine come first."""
    here = is_in(tallies, place) if place else true()
    sums = [func.sum(tallies.c[name]) for name in _COUNTS]
    query = select(*tallies.c["model", "engine"], *sums).where(here, tallies.c.reviews > 0)
    async with database.connect() as connection:
        rows = await connection.execute(query.group_by("model", "engine").order_by(sums[0].desc()))
        return [Tally(*row) for row in rows]


async def votes_by_day(database: AsyncEngine) -> list[tuple[int, int, int]]:
    """Days since 1970, with the votes up and down on the reviews asked for that day."""
    day = cast(func.floor(requests.c.created / 86400), Integer).label("day")
    sums = func.sum(standings.c.up), func.sum(standings.c.down)
    query = select(day, *sums).join_from(standings, requests).group_by("day").order_by("day")
    async with database.connect() as connection:
        return [(day, up, down) for day, up, down in await connection.execute(query) if up or down]
