"""The games' part in an erasure. Each runs in the eraser's transaction."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select, true, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.palates import mark_due
from bot.store.schema import guesses, picks, requests, rounds, scores


async def forget_games(connection: AsyncConnection, posts: Collection[int]) -> None:
    """Scores keep what was won in an erased round."""
    await connection.execute(delete(rounds).where(rounds.c.post.in_(posts)))
    await _erase_picks(connection, picks.c.post.in_(posts))


async def forget_player(connection: AsyncConnection, person: str | None) -> None:
    """Or with None, every player. A round that they started goes on without their name."""

    def is_theirs(column: ColumnElement[str]) -> ColumnElement[bool]:
        return column == person if person else true()

    for table in (guesses, scores):
        await connection.execute(delete(table).where(is_theirs(table.c.person)))
    await _erase_picks(connection, is_theirs(picks.c.voter))
    started = rounds.c.post.in_(select(requests.c.post).where(is_theirs(requests.c.asker)))
    owed = select(*rounds.c["post", "address"]).where(started, rounds.c.address.is_not(None))
    for post, address in (await connection.execute(owed)).all():
        address.pop("asker", None)
        await connection.execute(update(rounds).filter_by(post=post).values(address=address))


async def unlearn_picks(connection: AsyncConnection, which: ColumnElement[bool]) -> None:
    """Drops the palates that may have learned from these, for them to be fitted again."""
    places = select(*picks.c["platform", "workspace"]).where(which).distinct()
    await mark_due(connection, [(p, w) for p, w in await connection.execute(places)], void=True)


async def _erase_picks(connection: AsyncConnection, which: ColumnElement[bool]) -> None:
    await unlearn_picks(connection, which)
    await connection.execute(delete(picks).where(which))
