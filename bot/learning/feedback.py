"""Turns stored votes into a lesson: which may be used, and how much each one weighs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.schema import activations, reactions, requests, reviews
from bot.store.standings import votes_where
from generation.request.feedback import LIKED, Rated
from generation.wine.corpus import DEFAULT_CORPUS

_MOST_REVIEWS = 3000
_LIKED_NEEDED = 20
_VOTERS_NEEDED = 3
_UNCAPPED_FOR_A_PERSON, _UNCAPPED_FOR_A_WORKSPACE = 20, 200
_OPERATOR = "console"  # whoever is at the terminal runs the bot, and needs no seconder


class Gathered(NamedTuple):
    reviews: list[Rated]
    voters: int
    has_operator: bool

    @property
    def liked(self) -> int:
        return sum(review.votes >= LIKED for review in self.reviews)

    def shortfall(self, platform: str = "") -> str | None:
        liked = sum(review.votes >= LIKED and review.is_new for review in self.reviews)
        is_alone = platform == _OPERATOR and not self.voters  # their first 👍 will do
        people = 0 if self.has_operator or is_alone else _VOTERS_NEEDED - self.voters
        needs = [
            f"a 👍 on {_LIKED_NEEDED - liked} more reviews" if liked < _LIKED_NEEDED else "",
            f"votes from {people} more {'person' if people == 1 else 'people'}"
            if people > 0
            else "",
        ]
        return " and ".join(filter(None, needs)) or None


async def gather(
    database: AsyncEngine,
    slack_workspace: str | None,
    learned_until: float,
    most: int | None = _MOST_REVIEWS,
) -> Gathered:
    """From the latest reviews that people saw and typed no part of. Of Slack's workspaces, only
    the one named is used."""
    shown = (
        select(requests.c.id)
        .where(requests.c.state.concat("") == "delivered")  # walks the newest rows, not the index
        .where(requests.c.typist.concat("").is_(None))
        .where(func.coalesce(requests.c.request["task"].as_string(), "review") == "review")
        .where(
            requests.c.model.not_in(
                select(activations.c.model).where(activations.c.corpus != DEFAULT_CORPUS)
            )
        )
        .where((requests.c.platform != "slack") | (requests.c.workspace == slack_workspace))
        .order_by(requests.c.id.desc())
        .limit(most)
    )
    last_vote = select(func.max(reactions.c.changed)).where(reactions.c.request == requests.c.id)
    about = select(
        reviews,
        *requests.c["platform", "workspace"],
        last_vote.scalar_subquery().label("voted"),
        requests.c.created,
    )
    async with database.connect() as connection:
        rows = (
            await connection.execute(about.join(requests).where(requests.c.id.in_(shown)))
        ).all()
        cast = await connection.execute(select(votes_where(reactions.c.request.in_(shown))))
    return _weigh(
        rows, [(order, voter, vote) for order, voter, vote in cast if vote], learned_until
    )


def _weigh(
    rows: Sequence[Row[Any]], cast: list[tuple[int, str, int]], learned_until: float
) -> Gathered:
    where = {row.id: (row.platform, row.workspace) for row in rows}
    cast = [vote for vote in cast if vote[0] in where]
    people = Counter(voter for order, voter, _ in cast if where[order][0] != _OPERATOR)
    person_weight = _capped(people, _UNCAPPED_FOR_A_PERSON)
    workspace_weight = _capped(
        Counter(where[order] for order, _, _ in cast), _UNCAPPED_FOR_A_WORKSPACE
    )
    busiest = max(people, key=people.__getitem__, default=None)
    totals: defaultdict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for order, voter, vote in cast:
        totals[order][0] += vote * person_weight.get(voter, 1.0)
        totals[order][1] += vote * person_weight.get(voter, 1.0) * (voter != busiest)
    rated = [
        Rated(
            **{"text": row.text, "subject": row.variety, "family": row.family},
            score=row.points,
            engine=row.engine,
            votes=totals[row.id][0],
            votes_of_the_rest=totals[row.id][1],
            weight=workspace_weight[where[row.id]],
            is_new=max(row.created, row.voted or 0) > learned_until,
        )
        for row in rows
        if where[row.id] in workspace_weight  # where nobody votes, silence says nothing
    ]
    has_operator = any(platform == _OPERATOR for platform, _ in workspace_weight)
    return Gathered(rated, len(people) + has_operator, has_operator)


def _capped[Key: Hashable](votes: Counter[Key], floor: int) -> dict[Key, float]:
    """Past the floor, nobody outweighs the next two together."""
    cap = max(floor, sum(count for _, count in votes.most_common(3)[1:]))
    return {key: min(1.0, cap / count) for key, count in votes.items()}
