"""Turns stored votes into training feedback: which may be used, and how much each one weighs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Row
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Settings
from bot.store.paired import Duels, duels_in, trainable_duels
from bot.store.people import check_key
from bot.store.places import Place
from bot.store.rated import Vote, reviews_in, trainable_reviews
from bot.workspaces.slack_consent import SlackConsent
from generation.request.feedback import LIKED, Rated
from generation.wine.corpus import DEFAULT_CORPUS

_MOST_REVIEWS, _MOST_FOR_A_PALATE = 3000, 600
_VOTERS_LEFT_OUT = 8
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

    def shortfall(
        self, platform: str = "", likes: int = _LIKED_NEEDED, voters: int = _VOTERS_NEEDED
    ) -> str | None:
        liked = sum(review.votes >= LIKED and review.is_new for review in self.reviews)
        is_alone = platform == _OPERATOR and not self.voters  # their first 👍 will do
        people = 0 if self.has_operator or is_alone else voters - self.voters
        needs = [
            f"a 👍 on {likes - liked} more review{'s' * (likes - liked > 1)}"
            if liked < likes
            else "",
            f"votes from {people} more {'person' if people == 1 else 'people'}"
            if people > 0
            else "",
        ]
        return " and ".join(filter(None, needs)) or None


async def blocked_voters(settings: Settings, database: AsyncEngine) -> set[str]:
    """As the settings are now, which may be newer than what the bot last recorded."""
    users = settings.access.blocked_users
    people = await check_key(database, settings.home) if users else None
    return people.on_any_platform(users) if people else set()


async def gather(
    settings: Settings,
    database: AsyncEngine,
    learned_until: float,
    most: int | None = _MOST_REVIEWS,
) -> Gathered:
    """From the latest reviews that people saw and typed no part of, without blocked people's
    votes, and without Slack's unless the operator has agreed."""
    slack_workspace = await SlackConsent(settings, database).usable_workspace()
    ignored = await blocked_voters(settings, database)
    rows, cast = await trainable_reviews(database, DEFAULT_CORPUS, slack_workspace, ignored, most)
    duels = await trainable_duels(
        database, DEFAULT_CORPUS, slack_workspace, ignored, most and most // 2
    )
    return _weigh(rows, cast, duels, learned_until)


async def gather_in(database: AsyncEngine, place: Place, since: float) -> Gathered:
    """For one workspace's palate."""
    rows, cast = await reviews_in(database, DEFAULT_CORPUS, place, since, _MOST_FOR_A_PALATE)
    duels = await duels_in(database, DEFAULT_CORPUS, place, since, _MOST_FOR_A_PALATE // 2)
    return _weigh(rows, cast, duels, 0, _VOTERS_LEFT_OUT)


def _weigh(
    rows: Sequence[Row[Any]],
    cast: list[Vote],
    duels: Duels,
    learned_until: float,
    left_out: int = 0,
) -> Gathered:
    """A vote in a duel is one vote toward the caps, and counts against the other note too."""
    paired, picked = duels
    where = {row.id: (row.platform, row.workspace) for row in (*rows, *paired)}
    with_thumbs = {where[vote.request] for vote in cast if vote.request in where}
    cast = [vote for vote in (*cast, *picked) if vote.request in where]
    pairs = [[row.id for row in pair] for _, pair in groupby(paired, lambda row: row.post)]
    rival = {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    people = Counter(vote.voter for vote in cast if where[vote.request][0] != _OPERATOR)
    person_weight = _capped(people, _UNCAPPED_FOR_A_PERSON)
    workspace_weight = _capped(
        Counter(where[vote.request] for vote in cast), _UNCAPPED_FOR_A_WORKSPACE
    )
    busiest = [voter for voter, _ in people.most_common()]
    weighed: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for request, voter, vote in cast:
        weighed[request][voter] = vote * person_weight.get(voter, 1.0)
        if request in rival:
            weighed[rival[request]][voter] = -weighed[request][voter]

    def total(request: int, *without: str) -> float:
        return sum(vote for voter, vote in weighed[request].items() if voter not in without)

    decided = [pair for pair in pairs if abs(total(pair[0])) >= LIKED]
    number = {id: place for place, pair in enumerate(decided) for id in pair}
    usable = [
        *(row for row in rows if where[row.id] in with_thumbs),  # or silence says nothing
        *(row for row in paired if row.id in number),
    ]
    rated = [
        Rated(
            **{"text": row.text, "subject": row.variety, "family": row.family},
            score=row.points,
            engine=row.engine,
            votes=total(row.id),
            votes_of_the_rest=total(row.id, *busiest[:1]),
            votes_without_each=tuple(total(row.id, voter) for voter in busiest[:left_out]),
            is_voted=bool(weighed[row.id]),
            weight=workspace_weight[where[row.id]],
            is_new=max(row.created, row.voted or 0) > learned_until,
            pair=number.get(row.id),
        )
        for row in usable
    ]
    has_operator = any(platform == _OPERATOR for platform, _ in workspace_weight)
    return Gathered(rated, len(people) + has_operator, has_operator)


def _capped[Key: Hashable](votes: Counter[Key], floor: int) -> dict[Key, float]:
    """Past the floor, nobody outweighs the next two together."""
    cap = max(floor, sum(count for _, count in votes.most_common(3)[1:]))
    return {key: min(1.0, cap / count) for key, count in votes.items()}
