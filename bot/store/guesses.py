"""Guesses in blind rounds, and the scores that come of them.

A leaderboard has to name people, so a player's display name is kept with their score, encrypted
under the key that is outside the database.
"""

import time
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from sqlalchemy import Row, case, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Command
from bot.store.batching import Batched
from bot.store.blocking import is_unblocked
from bot.store.database import is_sqlite, upsert
from bot.store.people import Pseudonyms
from bot.store.places import Place, is_in
from bot.store.rounds import Round, read_rounds
from bot.store.schema import guesses, rounds, scores

POINTS = {"easy": 1, "hard": 2}
_SECONDS_TO_GATHER = 2
_SHARE_OF_AGE = 0.1  # Discord allows few edits of a message that is over an hour old
_LISTED = is_unblocked(scores, scores.c.person)


class Guess(NamedTuple):
    command: Command
    handle: str
    choice: int | None
    """None only looks the round up."""


class Guessed(NamedTuple):
    round: Round
    choice: int | None
    """The one that counts, if they have made one."""
    is_new: bool


class Taster(NamedTuple):
    name: str
    points: int
    played: int
    correct: int
    streak: int
    best_streak: int


class Outcome(NamedTuple):
    votes: Counter[int]
    """For each choice."""
    winners: list[Taster]
    """The quickest first."""


class Guesses:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self._database, self._people = database, people
        self._cipher = AESSIV(people.key_for("names"))
        self.record = Batched(self._record_all)
        """Gives None for a round that is not in the command's channel, or has been erased."""

    async def _record_all(self, batch: list[Guess]) -> list[Guessed | None]:
        people = [self._people.of(guess.command.platform, guess.command.user) for guess in batch]
        async with self._database.begin() as connection:
            named = rounds.c.handle.in_({guess.handle for guess in batch})
            known = {round.puzzle.handle: round for round in await read_rounds(connection, named)}
            earlier = select(guesses).where(
                guesses.c.post.in_([round.id for round in known.values()]),
                guesses.c.person.in_(people),
            )
            made = {(row.post, row.person): row.choice for row in await connection.execute(earlier)}
            outcomes: list[Guessed | None] = []
            new = []
            for (command, handle, choice), person in zip(batch, people, strict=True):
                round, here = known.get(handle), (command.platform, command.channel)
                if not round or (round.platform, round.to.channel) != here:
                    outcomes.append(None)
                    continue
                key = round.id, person
                if is_new := choice is not None and round.is_open and key not in made:
                    made[key] = choice
                    new.append((round, person, choice, command.address.get("asker") or "Someone"))
                outcomes.append(Guessed(round, made.get(key), is_new))
            if new:
                await self._add(connection, new)
        return outcomes

    async def _add(
        self, connection: AsyncConnection, new: list[tuple[Round, str, Any, str]]
    ) -> None:
        now = time.time()
        rows = [
            {"post": round.id, "person": person, "choice": choice, "points": 0}
            | {"created": now + place * 1e-6}  # in the order of their arrival
            for place, (round, person, choice, _) in enumerate(new)
        ]
        await connection.execute(insert(guesses), rows)
        adding = upsert(scores, is_sqlite(connection))
        players = {
            (person, round.to.workspace): dict.fromkeys(Taster._fields, 0)
            | {"person": person, "platform": round.platform, "workspace": round.to.workspace}
            | {"name": b64encode(self._cipher.encrypt(name.encode(), None)).decode()}
            for round, person, _, name in new
        }
        renaming = {"name": adding.excluded.name}
        await connection.execute(
            adding.on_conflict_do_update(index_elements=scores.primary_key, set_=renaming),
            list(players.values()),
        )
        age = now - (rounds.c.closes - rounds.c.seconds)
        soon = now + _SECONDS_TO_GATHER + _SHARE_OF_AGE * age
        changed = rounds.c.post.in_({row["post"] for row in rows})
        await connection.execute(
            update(rounds).where(changed, rounds.c.due > soon).values(due=soon)
        )

    async def close(self, round: Round) -> Outcome:
        """Scores it, unless that has been done."""
        right, points = round.puzzle.choices.index(round.puzzle.answer), POINTS[round.puzzle.level]
        of_round, is_right = guesses.c.post == round.id, guesses.c.choice == right
        here = is_in(scores, (round.platform, round.to.workspace))
        players, streak = select(guesses.c.person).where(of_round), scores.c.streak + 1
        won = {
            "points": scores.c.points + points,
            "correct": scores.c.correct + 1,
            "streak": streak,
            "best_streak": case(
                (streak > scores.c.best_streak, streak), else_=scores.c.best_streak
            ),
        }
        async with self._database.begin() as connection:
            closing = update(rounds).filter_by(post=round.id, is_closed=False)
            if (await connection.execute(closing.values(is_closed=True))).rowcount:
                await connection.execute(
                    update(guesses).where(of_round, is_right).values(points=points)
                )
                for who, values in (is_right, won), (~is_right, {"streak": 0}):
                    theirs = update(scores).where(here, scores.c.person.in_(players.where(who)))
                    await connection.execute(theirs.values(played=scores.c.played + 1, **values))
            played = await connection.execute(
                select(guesses.c.choice, scores)
                .join_from(guesses, scores, here & (scores.c.person == guesses.c.person))
                .where(of_round, _LISTED)
                .order_by(guesses.c.created)
            )
        rows = played.all()
        winners = self._tasters([row for row in rows if row.choice == right])
        return Outcome(Counter(row.choice for row in rows), winners)

    async def leaderboard(
        self, place: Place, person: str, most: int
    ) -> list[tuple[int, Taster, bool]]:
        """The best, and this person: each with a rank, and whether it is they."""
        order = scores.c.points.desc(), scores.c.played
        ranked = (
            select(scores, func.rank().over(order_by=order).label("rank"))
            .add_columns(func.row_number().over(order_by=(*order, scores.c.person)).label("line"))
            .where(is_in(scores, place), scores.c.played > 0, _LISTED)
            .subquery()
        )
        shown = select(ranked).where((ranked.c.line <= most) | (ranked.c.person == person))
        async with self._database.connect() as connection:
            rows = (await connection.execute(shown.order_by(ranked.c.line))).all()
        tasters = zip(rows, self._tasters(rows), strict=True)
        return [(row.rank, taster, row.person == person) for row, taster in tasters]

    async def best_taster(self, place: Place, since: float, until: float) -> Taster | None:
        """By the rounds that closed in that time: most points, then fewest rounds, then first to
        play. Only the streaks are of all time. None if nobody scored."""
        points, played = func.sum(guesses.c.points).label("points"), func.count().label("played")
        correct = func.count().filter(guesses.c.points > 0).label("correct")
        theirs = [scores.c[name] == rounds.c[name] for name in ("platform", "workspace")]
        query = (
            select(points, played, correct, *scores.c["name", "streak", "best_streak"])
            .select_from(rounds.join(guesses).join(scores, scores.c.person == guesses.c.person))
            .where(is_in(rounds, place), *theirs, _LISTED)
            .where(rounds.c.is_closed, rounds.c.closes >= since, rounds.c.closes < until)
            .group_by(*scores.c)
            .order_by(points.desc(), played, func.min(guesses.c.created))
        )
        async with self._database.connect() as connection:
            rows = (await connection.execute(query.limit(1))).all()
        return next((taster for taster in self._tasters(rows) if taster.points), None)

    def _tasters(self, rows: Sequence[Row[Any]]) -> list[Taster]:
        return [
            Taster(
                self._cipher.decrypt(b64decode(row.name), None).decode(),
                *(getattr(row, name) for name in Taster._fields[1:]),
            )
            for row in rows
        ]
