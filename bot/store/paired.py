"""The notes of duels with their votes, for retraining and for palates, by the rules for thumbs."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.duels import IS_COUNTED, picks_in
from bot.store.places import Place
from bot.store.rated import Vote, is_plain, may_train
from bot.store.schema import picks, requests, reviews

type Duels = tuple[Sequence[Row[Any]], list[Vote]]
"""Rows as `trainable_reviews` gives them, with their `post`, and a vote for each one preferred."""


async def trainable_duels(
    database: AsyncEngine,
    corpus: str,
    slack_workspace: str | None,
    ignored: Collection[str],
    most: int | None,
) -> Duels:
    counted = may_train(picks, slack_workspace) & IS_COUNTED & picks.c.voter.not_in(ignored)
    return await _latest(database, counted, is_plain(corpus), most)


async def duels_in(
    database: AsyncEngine, corpus: str, place: Place, since: float, most: int
) -> Duels:
    return await _latest(
        database, picks_in(place), is_plain(corpus) & (requests.c.created > since), most
    )


async def _latest(
    database: AsyncEngine,
    counted: ColumnElement[bool],
    usable: ColumnElement[bool],
    most: int | None,
) -> Duels:
    voted = (
        select(picks.c.post, func.max(picks.c.created).label("voted"))
        .join_from(picks, requests, requests.c.id == picks.c.request)
        .where(counted, usable)
        .group_by(picks.c.post)
        .order_by(picks.c.post.desc())
        .limit(most)
        .subquery()
    )
    about = select(reviews, *requests.c["platform", "workspace", "created"], voted).select_from(
        reviews.join(requests).join(voted, voted.c.post == requests.c.post)
    )
    cast = select(*picks.c["request", "voter"]).join(voted, voted.c.post == picks.c.post)
    async with database.connect() as connection:
        rows = (await connection.execute(about.order_by(requests.c.post, reviews.c.id))).all()
        votes = await connection.execute(cast.where(counted))
    return rows, [Vote(request, voter, 1) for request, voter in votes]
