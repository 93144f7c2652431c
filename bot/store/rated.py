"""Reviews with their votes, for `export`, for retraining and for palates."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, Table, and_, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import unindexed
from bot.store.places import Place, is_in
from bot.store.rounds import IS_REVEALED
from bot.store.schema import activations, reactions, requests, reviews, standings
from bot.store.standings import COUNTS_IN_ITS_WORKSPACE, votes_where
from bot.store.workspaces import is_removed


class Vote(NamedTuple):
    request: int
    voter: str
    direction: int


async def reviews_with_votes(
    database: AsyncEngine, ignored: Collection[str] = ()
) -> AsyncIterator[dict[str, Any]]:
    """Every review that has not been removed, oldest first, with nothing that names a person or a
    channel. `ignored` are voters' pseudonyms."""
    people = votes_where(reactions.c.voter.not_in(ignored))
    query = (
        select(
            reviews,
            *requests.c["platform", "created", "request"],
            func.count().filter(people.c.vote > 0).label("up"),
            func.count().filter(people.c.vote < 0).label("down"),
        )
        .select_from(reviews.join(requests).outerjoin(people, people.c.request == reviews.c.id))
        .where(requests.c.state != "removed", IS_REVEALED)
        .group_by(reviews.c.id, requests.c.id)
        .order_by(reviews.c.id)
    )
    async with database.connect() as connection:
        async for row in (await connection.stream(query)).mappings():
            yield dict(row)


async def trainable_reviews(
    database: AsyncEngine,
    corpus: str,
    slack_workspace: str | None,
    ignored: Collection[str],
    most: int | None,
) -> tuple[Sequence[Row[Any]], list[Vote]]:
    """The latest plain reviews that people could vote on and typed no part of, and the votes. Of
    Slack's workspaces, only the one named is read. Each review's row also has its `platform`,
    `workspace`, `created`, and when it was last `voted` on."""
    shown = (
        _plain_reviews(corpus)
        .where(may_train(requests, slack_workspace))
        .order_by(requests.c.id.desc())
    )
    return await _with_votes(database, shown.limit(most), reactions.c.voter.not_in(ignored))


async def reviews_in(
    database: AsyncEngine, corpus: str, place: Place, since: float, most: int
) -> tuple[Sequence[Row[Any]], list[Vote]]:
    """The same, of one workspace, up to the last that has a vote: later ones may yet get theirs."""
    latest = select(standings.c.id).where(is_in(standings, place)).order_by(standings.c.id.desc())
    last_voted = latest.where(standings.c.up + standings.c.down > 0).limit(1).correlate(None)
    window = latest.where(standings.c.id <= last_voted.scalar_subquery()).limit(most)
    shown = _plain_reviews(corpus).where(requests.c.id.in_(window), requests.c.created > since)
    return await _with_votes(database, shown, COUNTS_IN_ITS_WORKSPACE)


def may_train(table: Table, slack_workspace: str | None) -> ColumnElement[bool]:
    """Of a row that names its workspace: the bot is still there, and on Slack it is the one whose
    votes the operator has agreed to."""
    has_consent = (table.c.platform != "slack") | (table.c.workspace == slack_workspace)
    return has_consent & ~is_removed(table)


def is_plain(corpus: str) -> ColumnElement[bool]:
    """Of a request: a review of this corpus that people saw, and typed no part of."""
    other_corpora = select(activations.c.model).where(activations.c.corpus != corpus)
    return and_(
        unindexed(requests.c.state) == "delivered",
        unindexed(requests.c.typist).is_(None),
        func.coalesce(requests.c.request["task"].as_string(), "review") == "review",
        requests.c.model.not_in(other_corpora),
    )


def _plain_reviews(corpus: str) -> Select[int]:
    return select(requests.c.id).where(is_plain(corpus), requests.c.votable)


async def _with_votes(
    database: AsyncEngine, shown: Select[int], counted: ColumnElement[bool]
) -> tuple[Sequence[Row[Any]], list[Vote]]:
    last_vote = select(func.max(reactions.c.changed)).where(
        reactions.c.request == requests.c.id, counted
    )
    about = select(
        reviews,
        *requests.c["platform", "workspace", "created"],
        last_vote.scalar_subquery().label("voted"),
    ).join(requests)
    async with database.connect() as connection:
        rows = (await connection.execute(about.where(requests.c.id.in_(shown)))).all()
        cast = await connection.execute(
            select(votes_where(reactions.c.request.in_(shown) & counted))
        )
    return rows, [Vote(*vote) for vote in cast if vote.vote]
