"""The `rounds` table: a blind round is waiting for its note, then open, then closed.

Its clock starts when the note has been shown. `due` says when its post is next to be edited, with
the count of guesses or with the answer, so a restart loses neither.
"""

import time
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import ColumnElement, case, delete, exists, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Address, Destination, Post
from bot.delivery.jobs import Delivery
from bot.store.database import unindexed
from bot.store.places import is_in
from bot.store.schema import guesses, posts, requests, reviews, rounds
from generation.request.results import Review

LAYOUT = "blind"
IS_REVEALED = ~exists().where(rounds.c.post == requests.c.post, ~rounds.c.is_closed)
"""Of a request. False only for the note of a round that can still be played."""

type Level = Literal["easy", "hard"]


class Puzzle(BaseModel):
    handle: str
    """What its buttons call it."""
    level: Level
    choices: list[str]
    answer: str
    seconds: float

    @property
    def rivals(self) -> list[str]:
        return [choice for choice in self.choices if choice != self.answer]


class Round(NamedTuple):
    id: int
    """Its post's."""
    platform: str
    to: Destination
    asker: str
    puzzle: Puzzle
    note: Review
    closes: float | None
    is_closed: bool
    due: float | None

    @property
    def is_open(self) -> bool:
        return not self.is_closed and (self.closes is None or self.closes > time.time())


async def add_rounds(connection: AsyncConnection, queued: Iterable[Delivery]) -> None:
    """For those of these posts that are rounds. Such a post's content is its puzzle."""
    rows = [
        {"post": post.id, "platform": post.platform, "workspace": post.workspace}
        | {name: post.content[name] for name in ("handle", "seconds")}
        | {"puzzle": post.content, "address": post.address, "is_closed": False}
        for post in queued
        if post.layout == LAYOUT
    ]
    if rows:
        await connection.execute(insert(rounds), rows)


async def start_clocks(connection: AsyncConnection, ended: Iterable[tuple[Delivery, str]]) -> None:
    """For posts that have been delivered or have failed. A quick player can be there first."""
    if not (states := {post.id: state for post, state in ended if post.layout == LAYOUT}):
        return
    failed = [id for id, state in states.items() if state == "failed"]
    await connection.execute(delete(rounds).where(rounds.c.post.in_(failed)))
    now = time.time()
    closes = func.coalesce(rounds.c.closes, now + rounds.c.seconds)
    due = case((exists().where(guesses.c.post == rounds.c.post), now), else_=closes)
    starting = update(rounds).where(rounds.c.post.in_(states))
    await connection.execute(starting.values(closes=closes, due=due))


async def read_rounds(
    connection: AsyncConnection, which: ColumnElement[bool], most: int | None = None
) -> list[Round]:
    """Those that have their note, soonest due first."""
    query = (
        select(rounds, *posts.c["channel", "message"], requests.c.asker, reviews)
        .select_from(rounds.join(posts).join(requests).join(reviews))
        .where(which)
        .order_by(rounds.c.due)
        .limit(most)
    )
    found = []
    for row in await connection.execute(query):
        post = Post(row.channel, row.message) if row.message else None
        found.append(
            Round(
                id=row.post,
                platform=row.platform,
                to=Destination(row.workspace, row.channel, row.address or Address(), post),
                asker=row.asker,
                puzzle=Puzzle.model_validate(row.puzzle),
                note=Review.model_validate({c.name: row._mapping[c] for c in reviews.c}),
                closes=row.closes,
                is_closed=row.is_closed,
                due=row.due,
            )
        )
    return found


async def open_rounds(
    database: AsyncEngine, platform: str, workspace: str, channel: str
) -> list[Round]:
    """The latest first."""
    here = is_in(rounds, (platform, workspace))
    async with database.connect() as connection:
        found = await read_rounds(
            connection, here & ~rounds.c.is_closed & (posts.c.channel == channel)
        )
    return sorted((round for round in found if round.is_open), key=lambda round: -round.id)


async def next_due(
    database: AsyncEngine, platforms: Collection[str], but: Collection[int], most: int
) -> list[Round]:
    waiting = (rounds.c.due >= 0) & unindexed(rounds.c.platform).in_(platforms)
    async with database.connect() as connection:
        return await read_rounds(connection, waiting & rounds.c.post.not_in(but), most)


async def cut_short(database: AsyncEngine, id: int) -> None:
    """If its clock has yet to start, it falls due when that does."""
    now = time.time()
    ending = update(rounds).filter_by(post=id, is_closed=False)
    async with database.begin() as connection:
        await connection.execute(ending.values(closes=now, due=case((rounds.c.due >= 0, now))))


async def postpone(database: AsyncEngine, id: int, until: float) -> int:
    """But not past its close. Returns the guesses so far: any later one makes it due again."""
    due = case((rounds.c.closes < until, rounds.c.closes), else_=until)
    async with database.begin() as connection:
        await connection.execute(update(rounds).filter_by(post=id).values(due=due))
        return await connection.scalar(select(func.count()).where(guesses.c.post == id)) or 0


async def record_address(database: AsyncEngine, id: int, address: Address | None) -> None:
    """None says that the answer has been shown, and nothing more is owed."""
    values = {"address": None, "due": None} if address is None else {"address": address}
    async with database.begin() as connection:
        await connection.execute(update(rounds).filter_by(post=id).values(values))
