"""The `requests` table as a queue: a row is unfinished until it is delivered or has failed."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, bindparam, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Address, Command, Order, Post
from bot.config import Limits
from bot.store.batching import Batched, batched_write, persistently
from bot.store.people import Pseudonyms
from bot.store.schema import requests, reviews
from bot.store.standings import recount
from generation.errors import SommelierError
from generation.request.results import RESULT, Result
from generation.request.tasks import Request, read_request

type Row = dict[str, Any]

_UNFINISHED = requests.c.state == "queued"
_THIS = requests.c.id == bindparam("order")
_TOO_FAST = "That is a lot of wine for one minute. Try again shortly."
_FULL = "Too many people are waiting. Try again in a minute."


class Served(NamedTuple):
    """A review that someone is looking at."""

    request: Request
    review: Result
    typist: str | None


class Queue:
    def __init__(self, database: AsyncEngine, people: Pseudonyms, limits: Limits | None) -> None:
        self._database, self._people, self._limits = database, people, limits
        self._add = Batched(self._add_all)
        self._change = batched_write(database, update(requests).where(_THIS, _UNFINISHED))
        self._set_post = batched_write(database, update(requests).where(_THIS))
        self._finish = Batched(persistently(database, _finish_all))
        # Only while it is unfinished: its asker or its workspace may have been erased meanwhile.
        fields = (bindparam(column.name, type_=column.type) for column in list(reviews.c)[1:])
        review = select(requests.c.id, *fields).where(_THIS, _UNFINISHED)
        self._add_review = batched_write(
            database, insert(reviews).from_select(list(reviews.c), review)
        )

    async def add(
        self, command: Command, takes: Sequence[Request], model: str, typist: str | None = None
    ) -> list[Order]:
        """All or none. Empty if this command has been queued before; raises SommelierError past a
        limit. `typist` is whose typed words these are, if not the asker's."""
        asker = self._people.of(command.platform, command.user)
        rows = [
            {
                "platform": command.platform,
                "key": command.key if take == 1 else f"{command.key}/{take}",
                "workspace": command.workspace,
                "channel": command.channel,
                "asker": asker,
                "typist": (typist or asker) if request.typed_text else None,
                "created": time.time(),
                "request": request.model_dump(),
                "model": model,
                "state": "queued",
                "address": command.address | ({"take": take} if len(takes) > 1 else {}),
                "message": None,
            }
            for take, request in enumerate(takes, start=1)
        ]
        if refusal := await self._add(rows):
            raise SommelierError(refusal)
        return [_order(row) for row in rows if "id" in row]

    async def _add_all(self, commands: list[list[Row]]) -> list[str | None]:
        """Gives the rows that it accepts an id. Returns each command's refusal, if any."""
        firsts, key = [rows[0] for rows in commands], requests.c["platform", "key"]
        alike = (column.in_({row[column.name] for row in firsts}) for column in key)
        lately = requests.c.created > time.time() - 60
        askers = select(requests.c.asker).where(requests.c.asker.in_({r["asker"] for r in firsts}))
        async with self._database.begin() as connection:
            seen = set(map(tuple, await connection.execute(select(*key).where(*alike))))
            recent = Counter(await connection.scalars(askers.where(lately)))
            counting = select(requests.c.workspace, func.count()).where(_UNFINISHED)
            counts = await connection.execute(counting.group_by(requests.c.workspace))
            waiting = Counter(dict(counts.all()))

            refusals: list[str | None] = []
            accepted: dict[tuple[str, str], Row] = {}
            for first, rows in zip(firsts, commands, strict=True):
                is_new = (first["platform"], first["key"]) not in seen
                refusals.append(self._refusal(first, recent, waiting) if is_new else None)
                if is_new and not refusals[-1]:
                    accepted |= {(row["platform"], row["key"]): row for row in rows}
                    seen.add((first["platform"], first["key"]))
                    recent[first["asker"]] += len(rows)
                    waiting[first["workspace"]] += len(rows)
            if accepted:
                adding = insert(requests).returning(*key, requests.c.id)
                for platform, name, number in await connection.execute(
                    adding, [*accepted.values()]
                ):
                    accepted[platform, name]["id"] = number
        return refusals

    def _refusal(self, row: Row, recent: Counter[str], waiting: Counter[str]) -> str | None:
        if not self._limits:
            return None
        if recent[row["asker"]] >= self._limits.per_user_per_minute:
            return _TOO_FAST
        # A tenth more is kept for workspaces with nothing waiting, so that one cannot shut out all.
        room = self._limits.queue + (0 if waiting[row["workspace"]] else self._limits.queue // 10)
        return _FULL if waiting.total() >= room else None

    async def unfinished(self, platform: str) -> list[Order]:
        # Filtered here, since SQLite would rather scan a platform's rows than the unfinished ones.
        return [
            _order(*pair)
            for pair in await self._read(_UNFINISHED)
            if pair[0]["platform"] == platform
        ]

    async def served(self, order: int, command: Command) -> Served | None:
        """Only to a command from the same channel."""
        for row, review in await self._read(requests.c.id == order):
            here = (row["platform"], row["channel"]) == (command.platform, command.channel)
            if here and review and row["state"] != "removed":
                request = read_request(row["request"])
                return Served(request, review, row["typist"])
        return None

    async def asked_by(self, order: int, command: Command) -> bool:
        async with self._database.connect() as connection:
            asker = await connection.scalar(select(requests.c.asker).where(requests.c.id == order))
        return bool(asker == self._people.of(command.platform, command.user))

    async def _read(self, condition: ColumnElement[bool]) -> list[tuple[Row, Result | None]]:
        async with self._database.connect() as connection:
            rows = await connection.execute(select(requests).where(condition).order_by("id"))
            stored = await connection.execute(select(reviews).join(requests).where(condition))
        written = {row["id"]: RESULT.validate_python(dict(row)) for row in stored.mappings()}
        return [(dict(row), written.get(row["id"])) for row in rows.mappings()]

    async def record_post(self, order: Order, post: Post) -> None:
        await self._set_post({"order": order.id, "channel": post.channel, "message": post.message})

    async def record_address(self, order: Order, address: Address) -> None:
        await self._change({"order": order.id, "address": address})

    async def record_review(self, order: Order, review: Result) -> None:
        await self._add_review({"order": order.id, **review.record()})

    async def finish(self, order: int, state: Literal["delivered", "failed", "removed"]) -> None:
        await self._finish({"order": order, "state": state, "address": None})


async def depth(database: AsyncEngine) -> int:
    async with database.connect() as connection:
        return await connection.scalar(select(func.count()).where(_UNFINISHED)) or 0


async def _finish_all(connection: AsyncConnection, rows: list[Row]) -> None:
    await connection.execute(update(requests).where(_THIS, requests.c.state != "removed"), rows)
    await recount(connection, {row["order"] for row in rows})


def _order(row: Row, review: Result | None = None) -> Order:
    return Order(
        **{
            name: row[name]
            for name in ("id", "platform", "workspace", "channel", "address", "model")
        },
        request=read_request(row["request"]),
        post=Post(row["channel"], row["message"]) if row["message"] else None,
        review=review,
    )
