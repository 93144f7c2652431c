"""The `requests` table as a queue: a row is unfinished until it is delivered or has failed."""

import time
from typing import Any, Literal

from sqlalchemy import Executable, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Limits
from bot.messages import Command, Order, Post
from bot.store.database import Pseudonyms
from bot.store.schema import requests, reviews
from generation.errors import SommelierError
from generation.request import Request, Review

_UNFINISHED = requests.c.state == "queued"


class Queue:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self._database = database
        self._people = people

    async def add(
        self, command: Command, request: Request, model: str, limits: Limits | None
    ) -> Order | None:
        """None if this command has been queued before. Raises SommelierError past a limit."""
        asker, now = self._people.of(command.platform, command.user), time.time()
        conditions = (
            (requests.c.platform == command.platform) & (requests.c.key == command.key),
            (requests.c.asker == asker) & (requests.c.created > now - 60),
            _UNFINISHED,
        )
        counts = (select(func.count()).where(where).scalar_subquery() for where in conditions)
        async with self._database.begin() as connection:
            repeated, recent, waiting = (await connection.execute(select(*counts))).one()
            if repeated:
                return None
            if limits and recent >= limits.per_user_per_minute:
                raise SommelierError("That is a lot of wine for one minute. Try again shortly.")
            if limits and waiting >= limits.queue:
                raise SommelierError("Too many people are waiting. Try again in a minute.")
            row = {
                "platform": command.platform,
                "key": command.key,
                "workspace": command.workspace,
                "channel": command.channel,
                "asker": asker,
                "created": now,
                "request": request.model_dump(),
                "model": model,
                "state": "queued",
                "address": command.address,
            }
            added = await connection.execute(insert(requests).returning(requests.c.id), row)
        number = added.scalar_one()
        return Order(number, command.platform, command.channel, command.address, request, model)

    async def unfinished(self, platform: str) -> list[Order]:
        mine = _UNFINISHED & (requests.c.platform == platform)
        async with self._database.connect() as connection:
            rows = await connection.execute(select(requests).where(mine).order_by(requests.c.id))
            stored = await connection.execute(select(reviews).join(requests).where(mine))
        written = {row["id"]: Review.model_validate(dict(row)) for row in stored.mappings()}
        return [_order(row, written.get(row.id)) for row in rows]

    async def record_post(self, order: Order, post: Post) -> None:
        await self._change(order, channel=post.channel, message=post.message)

    async def record_review(self, order: Order, review: Review) -> None:
        await self._execute(insert(reviews).values(id=order.id, **review.model_dump()))

    async def finish(self, order: Order, state: Literal["delivered", "failed"]) -> None:
        await self._change(order, state=state, address=None)

    async def _change(self, order: Order, **values: str | None) -> None:
        await self._execute(update(requests).where(requests.c.id == order.id).values(values))

    async def _execute(self, statement: Executable) -> None:
        async with self._database.begin() as connection:
            await connection.execute(statement)


def _order(row: Any, review: Review | None) -> Order:
    post = Post(row.channel, row.message) if row.message else None
    request = Request.model_validate(row.request)
    return Order(row.id, row.platform, row.channel, row.address, request, row.model, post, review)
