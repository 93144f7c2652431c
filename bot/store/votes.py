"""Stores reactions as they come, and derives one vote a person from those still held."""

import time
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any

from sqlalchemy import Executable, bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.messages import Post, Reaction
from bot.store.batching import batched_write
from bot.store.database import Pseudonyms
from bot.store.schema import reactions, requests, reviews


class Votes:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self._database = database
        self._people = people
        self._record = batched_write(database, _record_statement())

    async def record(self, reaction: Reaction) -> None:
        """Ignores a message that is not ours, and an event older than the last one like it."""
        await self._record(
            {
                "platform": reaction.platform,
                **asdict(reaction.post),
                "voter": self._people.of(reaction.platform, reaction.user),
                "emoji": reaction.emoji,
                "direction": reaction.direction,
                "held": reaction.held,
                "changed": reaction.at,
            }
        )

    async def clear(self, platform: str, post: Post, emoji: list[str] | None = None) -> None:
        """A moderator has removed these emoji from a message, or all of them."""
        request = select(requests.c.id).filter_by(platform=platform, **asdict(post))
        earlier = reactions.c.request.in_(request) & (reactions.c.changed <= time.time())
        statement = update(reactions).where(earlier).values(held=False)
        await self._record.settled()
        if emoji:
            statement = statement.where(reactions.c.emoji.in_(emoji))
        async with self._database.begin() as connection:
            await connection.execute(statement)


def _record_statement() -> Executable:
    post = (requests.c[name] == bindparam(name) for name in ("platform", "channel", "message"))
    values = (bindparam(column.name, type_=column.type) for column in list(reactions.c)[1:])
    row = select(requests.c.id, *values).where(*post)
    adding = insert(reactions).from_select(list(reactions.c), row)
    return adding.on_conflict_do_update(
        index_elements=reactions.primary_key,
        set_={name: adding.excluded[name] for name in ("direction", "held", "changed")},
        where=reactions.c.changed <= adding.excluded.changed,
    )


async def reviews_with_votes(database: AsyncEngine) -> AsyncIterator[dict[str, Any]]:
    """Every review, oldest first, with nothing that names a person or a channel."""
    # Up and down together cancel, however many of each are held.
    vote = func.max(reactions.c.direction) + func.min(reactions.c.direction)
    people = (
        select(reactions.c.request, vote.label("vote"))
        .where(reactions.c.held)
        .group_by(reactions.c.request, reactions.c.voter)
        .subquery()
    )
    query = (
        select(
            reviews,
            requests.c.platform,
            requests.c.created,
            requests.c.request,
            func.count().filter(people.c.vote > 0).label("up"),
            func.count().filter(people.c.vote < 0).label("down"),
        )
        .select_from(reviews.join(requests).outerjoin(people, people.c.request == reviews.c.id))
        .group_by(reviews.c.id, requests.c.id)
        .order_by(reviews.c.id)
    )
    async with database.connect() as connection:
        async for row in (await connection.stream(query)).mappings():
            yield dict(row)
