"""Votes in duels, and each writer's record against the others."""

import time
from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, insert, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Command
from bot.store.blocking import is_unblocked
from bot.store.palates import mark_due
from bot.store.people import Pseudonyms
from bot.store.places import Place, is_in
from bot.store.schema import blocked, picks, posts, requests, reviews
from generation.request.results import Review

LAYOUT = "duel"
IS_COUNTED = picks.c.voter.not_in(select(blocked.c.person))
"""For the shared model, whose votes no workspace's admins may pick among."""
_IS_COUNTED_THERE = is_unblocked(picks, picks.c.voter)


class Pick(NamedTuple):
    command: Command
    handle: str
    """Of the job whose note they prefer."""


class Side(NamedTuple):
    note: Review
    votes: int
    is_chosen: bool


class Picked(NamedTuple):
    sides: list[Side]
    """In the order shown."""
    is_new: bool


class Writer(NamedTuple):
    engine: str
    model: str


class Record(NamedTuple):
    """Of duels, each of which goes to the note with more votes. Votes on one pair of notes are not
    separate evidence about their writers, so counting votes would make intervals too narrow."""

    writer: Writer
    rival: Writer
    won: int
    tied: int
    lost: int

    def reversed(self) -> Record:
        return Record(self.rival, self.writer, self.lost, self.tied, self.won)


def picks_in(place: Place) -> ColumnElement[bool]:
    """Those that count there."""
    return is_in(picks, place) & _IS_COUNTED_THERE


async def record_picks(
    database: AsyncEngine, people: Pseudonyms, batch: list[Pick]
) -> list[Picked | None]:
    """A person's first vote stands. None for a duel that is not in that channel, or is erased."""
    pressed = select(requests.c.post).where(requests.c.handle.in_({p.handle for p in batch}))
    shown = (
        select(reviews, *requests.c["post", "handle", "platform", "workspace", "channel"])
        .select_from(reviews.join(requests).join(posts))
        .where(posts.c.id.in_(pressed), posts.c.layout == LAYOUT)
        .order_by(requests.c.id)
    )
    voters = [people.of(command.platform, command.user) for command, _ in batch]
    async with database.begin() as connection:
        by_handle = {row.handle: row for row in await connection.execute(shown)}
        earlier = select(picks).where(picks.c.post.in_(pressed), picks.c.voter.in_(voters))
        chosen = {(row.post, row.voter): row.request for row in await connection.execute(earlier)}
        cast: list[tuple[int, int, bool] | None] = []
        new = []
        for (command, handle), voter in zip(batch, voters, strict=True):
            row = by_handle.get(handle)
            if not row or (row.platform, row.channel) != (command.platform, command.channel):
                cast.append(None)
                continue
            if is_new := (row.post, voter) not in chosen:
                chosen[row.post, voter] = row.id
                new.append(
                    {"post": row.post, "voter": voter, "request": row.id, "created": time.time()}
                    | {"platform": row.platform, "workspace": row.workspace}
                )
            cast.append((row.post, chosen[row.post, voter], is_new))
        if new:
            await connection.execute(insert(picks), new)
            await mark_due(connection, {(r["platform"], r["workspace"]) for r in new}, void=False)
        counting = select(picks.c.request, func.count()).where(
            picks.c.post.in_(pressed), _IS_COUNTED_THERE
        )
        votes = dict((await connection.execute(counting.group_by(picks.c.request))).all())

    notes = defaultdict[int, dict[int, Review]](dict)
    for row in by_handle.values():
        notes[row.post][row.id] = Review.model_validate(row._asdict())

    def picked(post: int, choice: int, is_new: bool) -> Picked:
        sides = [Side(note, votes.get(id, 0), id == choice) for id, note in notes[post].items()]
        return Picked(sides, is_new)

    return [each and picked(*each) for each in cast]


async def records_of(database: AsyncEngine, place: Place | None) -> list[Record]:
    """In a workspace, or in all: one for each two writers that have met, the busiest first."""
    first, second = requests.alias(), requests.alias()
    one, other = reviews.alias(), reviews.alias()
    writers = *one.c["engine", "model"], *other.c["engine", "model"]
    margin = func.sum(case((picks.c.request == first.c.id, 1), else_=-1)).label("margin")
    duels = (
        select(*(column.label(f"part_{n}") for n, column in enumerate(writers)), margin)
        .select_from(picks)
        .join(first, first.c.post == picks.c.post)
        .join(second, (second.c.post == picks.c.post) & (second.c.id > first.c.id))
        .join(one, one.c.id == first.c.id)
        .join(other, other.c.id == second.c.id)
        .where(picks_in(place) if place else IS_COUNTED)
        .group_by(picks.c.post, *writers)
        .subquery()
    )
    pair, lead = list(duels.c)[:4], duels.c.margin
    results = (func.count().filter(result) for result in (lead > 0, lead == 0, lead < 0))
    async with database.connect() as connection:
        rows = await connection.execute(select(*pair, *results).group_by(*pair))
    totals = defaultdict[tuple[Writer, Writer], Counter[str]](Counter)
    for row in rows:
        record = Record(Writer(*row[:2]), Writer(*row[2:4]), *row[4:])
        if record.writer != record.rival:
            record = min(record, record.reversed())
            totals[record[:2]].update(won=record.won, tied=record.tied, lost=record.lost)
    records = (Record(*pair, n["won"], n["tied"], n["lost"]) for pair, n in totals.items())
    ahead = (record if record.won >= record.lost else record.reversed() for record in records)
    return sorted(ahead, key=lambda record: (-sum(record[2:]), record))


async def count_picks(database: AsyncEngine, place: Place | None = None) -> int:
    counting = select(func.count()).where(picks_in(place) if place else IS_COUNTED)
    async with database.connect() as connection:
        return await connection.scalar(counting) or 0
