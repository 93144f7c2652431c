"""The messages that the bot has posted, and whether they are still there."""

import time
from typing import NamedTuple

from sqlalchemy import exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Post
from bot.store.games import unlearn_picks
from bot.store.schema import picks, posts, requests, reviews
from bot.store.standings import recount


class Posted(NamedTuple):
    """A request that has ended or is under way, with the post that answers it."""

    id: int
    """The post's."""
    request: int
    workspace: str
    post: Post | None
    created: float
    is_queued: bool
    missing: float | None
    """Since when the platform has said that there is no such message."""


async def posts_to_read(
    database: AsyncEngine, platform: str, since: float, most: int
) -> list[Posted]:
    """The latest, newest first, and then those that are missing."""
    known = select(
        *posts.c["id", "workspace", "channel", "message", "missing"],
        requests.c.id.label("request"),
        *requests.c["created", "state"],
    ).join_from(requests, posts)
    latest = (
        known.where(requests.c.platform == platform, requests.c.created > since)
        .where(posts.c.message.is_not(None), posts.c.missing.is_(None))
        .where(requests.c.state != "removed")
        .order_by(requests.c.created.desc())
    )
    missing = known.where(posts.c.platform == platform, posts.c.missing >= 0)
    async with database.connect() as connection:
        rows = [row for q in (latest, missing) for row in await connection.execute(q.limit(most))]
    return [
        Posted(
            row.id,
            row.request,
            row.workspace,
            Post(row.channel, row.message) if row.message else None,
            row.created,
            row.state == "queued",
            row.missing,
        )
        for row in rows
    ]


async def set_missing(database: AsyncEngine, post: int, is_missing: bool) -> None:
    """A missing post's reviews are hidden, and come back if it does."""
    since = func.coalesce(posts.c.missing, time.time()) if is_missing else None
    before, after = ("delivered", "removed") if is_missing else ("removed", "delivered")
    has_review = exists().where(reviews.c.id == requests.c.id)
    switching = update(requests).filter_by(post=post, state=before).where(has_review)
    async with database.begin() as connection:
        await connection.execute(update(posts).filter_by(id=post).values(missing=since))
        switched = await connection.scalars(switching.values(state=after).returning(requests.c.id))
        if ids := list(switched):
            await recount(connection, ids)
            await unlearn_picks(connection, picks.c.post == post)
