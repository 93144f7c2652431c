"""The `requests` table as a queue: a row is unfinished until it is delivered or has failed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, bindparam, exists, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Address, Command, Post, Pressed
from bot.delivery.jobs import NOBODY, Delivery, Job
from bot.store.batching import Batched, batched_write, patiently, persistently
from bot.store.erasure import erase_posts
from bot.store.intake import Asked, Policy, take_in
from bot.store.people import Pseudonyms
from bot.store.rounds import start_clocks
from bot.store.schema import HAS_CONTENT, posts, requests, reviews
from bot.store.standings import recount
from generation.errors import SommelierError
from generation.request.results import RESULT, Result
from generation.request.tasks import read_request

type Row = dict[str, Any]

_UNFINISHED = requests.c.state == "queued"
_POSTED_IN = posts.c.channel.label("posted_in")
_THIS_POST = posts.c.id == bindparam("this")
# Only while it is unfinished: its asker or its workspace may have been erased meanwhile.
_ADD_RESULT = insert(reviews).from_select(
    list(reviews.c),
    select(requests.c.id, *(bindparam(c.name, type_=c.type) for c in list(reviews.c)[1:])).where(
        requests.c.id == bindparam("this"), _UNFINISHED
    ),
)


class Served(NamedTuple):
    """What a button names."""

    post: int
    asker: str
    job: Job | None
    """None once its review has been removed."""


class Queue:
    def __init__(self, database: AsyncEngine, people: Pseudonyms) -> None:
        self.database, self._people = database, people
        self._add = Batched(partial(take_in, database))
        self._set_post = batched_write(database, update(posts).where(_THIS_POST))
        still_owed = update(posts).where(_THIS_POST, posts.c.address.is_not(None))
        self._set_address = batched_write(database, still_owed)
        self._add_result = Batched(self._add_results)
        self._finish = Batched(persistently(database, _finish_all))
        self._erase = Batched(self._erase_all)

    async def add(
        self,
        command: Command,
        wanted: Sequence[Sequence[Job]],
        layout: str,
        source: Job | None = None,
        policy: Policy | None = None,
        content: Mapping[str, Any] | None = None,
    ) -> list[Delivery]:
        """A post for each list of jobs: all or none. Empty if this command has been queued before.
        Raises SommelierError if the policy refuses, or if the source has just been erased."""
        asker = self._people.of(command.platform, command.user)
        typist = (source and source.typist) or asker
        deliveries = [
            Delivery(
                *(command.workspace, command.channel, command.address),
                is_follow_up=take > 1,
                id=0,
                platform=command.platform,
                asker=asker,
                layout=layout,
                jobs=[replace(j, typist=typist) if j.request.typed_text else j for j in jobs],
                take=take if len(wanted) > 1 else None,
                content=content or {},
            )
            for take, jobs in enumerate(wanted, start=1)
        ]
        asked = Asked(command, deliveries, source.id if source else None, policy)
        if isinstance(outcome := await self._add(asked), str):
            raise SommelierError(outcome)
        return outcome

    async def settled(self) -> None:
        await self._add.settled()

    async def unfinished(self, platform: str) -> list[Delivery]:
        by_post: defaultdict[int, list[tuple[Row, Job]]] = defaultdict(list)
        # Filtered here, since SQLite would rather scan a platform's rows than the unfinished ones.
        for row, result in await self._read(_UNFINISHED):
            if row["platform"] == platform:
                by_post[row["post"]].append((row, _job(row, result)))
        owed = [_delivery(pairs[0][0], [job for _, job in pairs]) for pairs in by_post.values()]
        without_jobs = select(posts, posts.c.id.label("post"), _POSTED_IN).where(
            HAS_CONTENT, ~exists().where(requests.c.post == posts.c.id)
        )
        async with self.database.connect() as connection:
            rows = (await connection.execute(without_jobs.order_by(posts.c.id))).mappings()
        here = (dict(row, asker=NOBODY) for row in rows if row["platform"] == platform)
        return owed + [_delivery(row, []) for row in here]

    async def served(self, handle: str, command: Command) -> Served | None:
        """Only to a command from the same channel."""
        for row, result in await self._read(requests.c.handle == handle):
            here = (row["platform"], row["channel"]) == (command.platform, command.channel)
            if here and (not handle.isdecimal() or _shows(command.pressed, row, result)):
                is_shown = result and row["state"] != "removed"
                return Served(row["post"], row["asker"], _job(row, result) if is_shown else None)
        return None

    async def _read(self, condition: ColumnElement[bool]) -> list[tuple[Row, Result | None]]:
        of_post = posts.c["layout", "take", "address", "message", "content"]
        query = select(requests, *of_post, _POSTED_IN).join(posts)
        async with self.database.connect() as connection:
            rows = await connection.execute(query.where(condition).order_by(requests.c.id))
            stored = await connection.execute(select(reviews).join(requests).where(condition))
        written = {row["id"]: RESULT.validate_python(dict(row)) for row in stored.mappings()}
        return [(dict(row), written.get(row["id"])) for row in rows.mappings()]

    async def record_post(self, delivery: Delivery, post: Post) -> None:
        await self._set_post(
            {"this": delivery.id, "channel": post.channel, "message": post.message}
        )

    async def record_address(self, delivery: Delivery, address: Address) -> None:
        await self._set_address({"this": delivery.id, "address": address})

    async def record_result(self, job: Job, result: Result) -> bool:
        """False, with nothing stored, if the job has been erased."""
        return await self._add_result({"this": job.id, **result.record()})

    async def _add_results(self, rows: list[Row]) -> list[bool]:
        ids = [row["this"] for row in rows]

        async def add() -> set[int]:
            async with self.database.begin() as connection:
                await connection.execute(_ADD_RESULT, rows)
                kept = select(reviews.c.id).where(reviews.c.id.in_(ids))
                return set(await connection.scalars(kept))

        kept = await patiently(self.database, add)
        return [id in kept for id in ids]

    async def finish(self, delivery: Delivery, state: Literal["delivered", "failed"]) -> None:
        await self._finish((delivery, state))

    async def erase(self, post: int) -> None:
        """Its requests, their reviews, and the votes on those."""
        await self._erase(post)

    async def _erase_all(self, ids: list[int]) -> list[None]:
        await patiently(self.database, lambda: erase_posts(self.database, ids))
        return [None] * len(ids)


async def depth(database: AsyncEngine) -> int:
    async with database.connect() as connection:
        return await connection.scalar(select(func.count()).where(_UNFINISHED)) or 0


async def _finish_all(connection: AsyncConnection, ended: list[tuple[Delivery, str]]) -> None:
    jobs = {job.id: state for delivery, state in ended for job in delivery.jobs}
    if jobs:
        await connection.execute(
            update(requests).where(requests.c.id == bindparam("this"), _UNFINISHED),
            [{"this": id, "state": state} for id, state in jobs.items()],
        )
    theirs = posts.c.id.in_([delivery.id for delivery, _ in ended])
    await connection.execute(update(posts).where(theirs).values(address=None, content=None))
    await start_clocks(connection, ended)
    await recount(connection, jobs)


def _shows(pressed: Pressed | None, row: Mapping[str, Any], result: Result | None) -> bool:
    """Before revision 0004 a handle was the row's id, which a restored backup gave out again. So
    such a button counts only on the message that shows this very row."""
    if not pressed:
        return True
    if row["message"]:
        return bool(row["message"] == pressed.message)
    return bool(result and result.text in pressed.text)


def _job(row: Row, result: Result | None) -> Job:
    stored = {name: row[name] for name in ("model", "votable", "handle", "typist", "id")}
    return Job(read_request(row["request"]), result=result, **stored)


def _delivery(row: Row, jobs: list[Job]) -> Delivery:
    return Delivery(
        **{name: row[name] for name in ("platform", "workspace", "channel", "asker", "layout")},
        address=row["address"],
        post=Post(row["posted_in"], row["message"]) if row["message"] else None,
        is_follow_up=(row["take"] or 1) > 1,
        id=row["post"],
        take=row["take"],
        jobs=jobs,
        content=row["content"] or {},
    )
