"""The `requests` table as a queue: a row is unfinished until it is delivered or has failed."""

import time
from collections import Counter
from typing import Any, Literal

from sqlalchemy import bindparam, func, insert, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Limits
from bot.messages import Command, Order, Post
from bot.store.batching import Batched, batched_write
from bot.store.database import Pseudonyms
from bot.store.schema import requests, reviews
from generation.errors import SommelierError
from generation.request import Request, Review

_UNFINISHED = requests.c.state == "queued"
_KEY = (requests.c.platform, requests.c.key)
_TOO_FAST = "That is a lot of wine for one minute. Try again shortly."
_FULL = "Too many people are waiting. Try again in a minute."


class Queue:
    def __init__(self, database: AsyncEngine, people: Pseudonyms, limits: Limits | None) -> None:
        self._database, self._people, self._limits = database, people, limits
        by_id = update(requests).where(requests.c.id == bindparam("order"))
        self._add = Batched(self._add_all)
        self._set_post = batched_write(database, by_id)
        self._set_state = batched_write(database, by_id)
        self._add_review = batched_write(database, insert(reviews))

    async def add(self, command: Command, request: Request, model: str) -> Order | None:
        """None if this command has been queued before. Raises SommelierError past a limit."""
        outcome = await self._add(
            {
                "platform": command.platform,
                "key": command.key,
                "workspace": command.workspace,
                "channel": command.channel,
                "asker": self._people.of(command.platform, command.user),
                "created": time.time(),
                "request": request.model_dump(),
                "model": model,
                "state": "queued",
                "address": command.address,
            }
        )
        if isinstance(outcome, str):
            raise SommelierError(outcome)
        if outcome is None:
            return None
        return Order(outcome, command.platform, command.channel, command.address, request, model)

    async def _add_all(self, rows: list[dict[str, Any]]) -> list[int | str | None]:
        """For each row: its id, why it is refused, or None for a repeat."""
        keys = [(row["platform"], row["key"]) for row in rows]
        lately = requests.c.created > time.time() - 60
        askers = requests.c.asker.in_({row["asker"] for row in rows})
        async with self._database.begin() as connection:
            known = await connection.execute(select(*_KEY).where(tuple_(*_KEY).in_(keys)))
            seen = set(map(tuple, known))
            recent = Counter(
                await connection.scalars(select(requests.c.asker).where(askers, lately))
            )
            waiting = await connection.scalar(select(func.count()).where(_UNFINISHED)) or 0

            outcomes: list[int | str | None] = [None] * len(rows)
            accepted: dict[tuple[str, str], int] = {}
            for index, (key, row) in enumerate(zip(keys, rows, strict=True)):
                if key in seen or key in accepted:
                    continue
                outcomes[index] = self._refusal(recent[row["asker"]], waiting + len(accepted))
                if not outcomes[index]:
                    accepted[key] = index
                    recent[row["asker"]] += 1
            if accepted:
                adding = insert(requests).returning(*_KEY, requests.c.id)
                added = await connection.execute(adding, [rows[i] for i in accepted.values()])
                for platform, key, number in added:
                    outcomes[accepted[platform, key]] = number
        return outcomes

    def _refusal(self, recent: int, waiting: int) -> str | None:
        if self._limits and recent >= self._limits.per_user_per_minute:
            return _TOO_FAST
        return _FULL if self._limits and waiting >= self._limits.queue else None

    async def unfinished(self, platform: str) -> list[Order]:
        mine = _UNFINISHED & (requests.c.platform == platform)
        async with self._database.connect() as connection:
            rows = await connection.execute(select(requests).where(mine).order_by(requests.c.id))
            stored = await connection.execute(select(reviews).join(requests).where(mine))
        written = {row["id"]: Review.model_validate(dict(row)) for row in stored.mappings()}
        return [_order(row, written.get(row.id)) for row in rows]

    async def record_post(self, order: Order, post: Post) -> None:
        await self._set_post({"order": order.id, "channel": post.channel, "message": post.message})

    async def record_review(self, order: Order, review: Review) -> None:
        await self._add_review({"id": order.id, **review.model_dump()})

    async def finish(self, order: Order, state: Literal["delivered", "failed"]) -> None:
        await self._set_state({"order": order.id, "state": state, "address": None})


def _order(row: Any, review: Review | None) -> Order:
    post = Post(row.channel, row.message) if row.message else None
    request = Request.model_validate(row.request)
    return Order(row.id, row.platform, row.channel, row.address, request, row.model, post, review)
