"""One workspace's reviews, for its own admins."""

from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import unindexed
from bot.store.places import Place, is_in
from bot.store.schema import posts, requests, reviews, standings

_PAGE = 250
_COLUMNS = (
    *requests.c["created", "channel"],
    *reviews.c["kind", "variety", "family", "sentiment", "points", "text", "engine", "model"],
    *standings.c["up", "down"],
)


class Exported(NamedTuple):
    id: int
    channel: str
    is_typed: bool
    columns: dict[str, Any]


async def reviews_before(database: AsyncEngine, place: Place, id: int | None) -> list[Exported]:
    """A page, newest first, of those that are shown as plain reviews. A game's would give away its
    answer, and a member's shared note is their own."""
    query = (
        select(standings.c.id, requests.c.typist, *_COLUMNS)
        .select_from(standings.join(requests).join(reviews).join(posts))
        .where(is_in(standings, place))
        .where(unindexed(requests.c.state) == "delivered")
        .where(posts.c.layout.in_(["review", "note of the day"]))
        .order_by(standings.c.id.desc())
        .limit(_PAGE)
    )
    async with database.connect() as connection:
        rows = await connection.execute(query.where(standings.c.id < id) if id else query)
    return [
        Exported(row.id, row.channel, bool(row.typist), {c.name: row._mapping[c] for c in _COLUMNS})
        for row in rows
    ]
