"""Stores reactions as they come, and derives one vote a person from those still held."""

from collections.abc import AsyncIterator
from typing import Any

from sqlalchemy import ColumnElement, func, literal, select, update
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.messages import Post, Reaction
from bot.store.database import Pseudonyms
from bot.store.schema import reactions, requests, reviews


class Votes:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self._database = database
        self._people = people

    async def record(self, reaction: Reaction) -> None:
        """Ignores a message that is not ours, and an event older than the last one like it."""
        voter = self._people.of(reaction.platform, reaction.user)
        values = (voter, reaction.emoji, reaction.direction, reaction.held, reaction.at)
        row = select(requests.c.id, *map(literal, values)).where(
            _is(reaction.platform, reaction.post)
        )
        statement = insert(reactions).from_select(list(reactions.c), row)
        async with self._database.begin() as connection:
            await connection.execute(
                statement.on_conflict_do_update(
                    index_elements=reactions.primary_key,
                    set_={
                        name: statement.excluded[name] for name in ("direction", "held", "changed")
                    },
                    where=reactions.c.changed <= reaction.at,
                )
            )

    async def clear(self, platform: str, post: Post, emoji: list[str] | None = None) -> None:
        """A moderator has removed these emoji from a message, or all of them."""
        request = select(requests.c.id).where(_is(platform, post)).scalar_subquery()
        statement = update(reactions).where(reactions.c.request == request).values(held=False)
        if emoji:
            statement = statement.where(reactions.c.emoji.in_(emoji))
        async with self._database.begin() as connection:
            await connection.execute(statement)


def _is(platform: str, post: Post) -> ColumnElement[bool]:
    return (
        (requests.c.platform == platform)
        & (requests.c.channel == post.channel)
        & (requests.c.message == post.message)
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
