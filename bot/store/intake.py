"""Adds posts to the queue: commands that arrive together, and posts that nobody asked for."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import func, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Command
from bot.delivery.jobs import NOBODY, Delivery, Unasked
from bot.store.rounds import add_rounds
from bot.store.schema import posts, requests, reviews

GONE = "I no longer have that review. Ask for a new one."

type _Key = tuple[str, str]


class Load(NamedTuple):
    """Counts of jobs, at the moment when a command would be added."""

    asked_this_minute: int
    """By the same person."""
    asked_here_this_minute: int
    waiting_here: int
    waiting: int


type Policy = Callable[[Load], str | None]
"""Returns a refusal, or None to let the command in."""


class Asked(NamedTuple):
    command: Command
    deliveries: list[Delivery]
    source: int | None
    """The request that these were copied from, which must not have been erased since."""
    policy: Policy | None

    @property
    def keys(self) -> list[_Key]:
        """Each post's platform and key."""
        takes = ["", *(f"/{take}" for take in range(2, len(self.deliveries) + 1))]
        return [(self.command.platform, self.command.key + take) for take in takes]


async def take_in(database: AsyncEngine, batch: list[Asked]) -> list[list[Delivery] | str]:
    """For each command: its posts, with their ids; none, if it came before; or its refusal."""
    async with database.begin() as connection:
        verdicts = await _admit(connection, batch)
        accepted = {
            key: delivery
            for asked, keys in zip(batch, verdicts, strict=True)
            if isinstance(keys, list)
            for key, delivery in zip(keys, asked.deliveries, strict=False)
        }
        added = await _insert(connection, accepted) if accepted else {}
    return [keys if isinstance(keys, str) else [added[key] for key in keys] for keys in verdicts]


async def queue_unasked(connection: AsyncConnection, wanted: Sequence[Unasked]) -> list[Delivery]:
    """In the caller's transaction. Once that has committed, give these to `Dispatcher.send`."""
    seen = await _known(connection, [(post.platform, post.key) for post in wanted])
    new = {
        (post.platform, post.key): Delivery(
            **_fields(post, "platform", "workspace", "channel", "jobs", "content"),
            address={},
            id=0,
            asker=NOBODY,
            layout=post.layout.name,
        )
        for post in wanted
        if (post.platform, post.key) not in seen
    }
    return list((await _insert(connection, new)).values()) if new else []


async def _known(connection: AsyncConnection, keys: Collection[_Key]) -> set[_Key]:
    known = select(*posts.c["platform", "key"]).where(
        posts.c.platform.in_({platform for platform, _ in keys}),
        posts.c.key.in_({key for _, key in keys}),
    )
    return {(row.platform, row.key) for row in await connection.execute(known)}


async def _admit(connection: AsyncConnection, batch: list[Asked]) -> list[list[_Key] | str]:
    seen = await _known(connection, [asked.keys[0] for asked in batch])
    lately = select(*requests.c["asker", "workspace"]).where(
        requests.c.asker.in_({asked.deliveries[0].asker for asked in batch}),
        requests.c.created > time.time() - 60,
    )
    recent_in = Counter(map(tuple, await connection.execute(lately)))
    recent = Counter(asker for asker, _ in recent_in.elements())
    counting = select(requests.c.workspace, func.count()).filter_by(state="queued")
    counting = counting.where(requests.c.asker != NOBODY)  # schedules must not turn people away
    waiting = Counter(dict((await connection.execute(counting.group_by("workspace"))).all()))
    if erased := {asked.source for asked in batch if asked.source}:
        erased -= set(
            await connection.scalars(select(reviews.c.id).where(reviews.c.id.in_(erased)))
        )

    verdicts: list[list[_Key] | str] = []
    for asked in batch:
        asker, workspace = asked.deliveries[0].asker, asked.command.workspace
        load = Load(recent[asker], recent_in[asker, workspace], waiting[workspace], waiting.total())
        if asked.keys[0] in seen:
            verdicts.append([])
        elif refusal := GONE if asked.source in erased else asked.policy and asked.policy(load):
            verdicts.append(refusal)
        else:
            jobs = sum(len(delivery.jobs) for delivery in asked.deliveries)
            recent[asker] += jobs
            recent_in[asker, workspace] += jobs
            waiting[workspace] += jobs
            seen.add(asked.keys[0])
            verdicts.append(asked.keys)
    return verdicts


async def _insert(
    connection: AsyncConnection, wanted: dict[_Key, Delivery]
) -> dict[_Key, Delivery]:
    """Rows come back in any order, so their ids are matched up by key and by handle."""
    where = ("platform", "workspace", "channel")
    rows = [
        _fields(delivery, *where, "layout", "take", "address")
        | {"key": key, "content": dict(delivery.content) if _needs_content(delivery) else None}
        for (_, key), delivery in wanted.items()
    ]
    added = await connection.execute(
        insert(posts).returning(*posts.c["platform", "key", "id"]), rows
    )
    post_ids = {(row.platform, row.key): row.id for row in added}
    rows = [
        _fields(delivery, *where, "asker")
        | _fields(job, "handle", "model", "typist", "votable")
        | {"post": post_ids[key], "request": job.request.model_dump()}
        | {"created": time.time(), "state": "queued"}
        for key, delivery in wanted.items()
        for job in delivery.jobs
    ]
    adding = insert(requests).returning(*requests.c["handle", "id"])
    job_ids = {row.handle: row.id for row in await connection.execute(adding, rows)} if rows else {}
    queued = {
        key: replace(
            delivery,
            id=post_ids[key],
            jobs=[replace(job, id=job_ids[job.handle]) for job in delivery.jobs],
        )
        for key, delivery in wanted.items()
    }
    await add_rounds(connection, queued.values())
    return queued


def _needs_content(delivery: Delivery) -> bool:
    """A post with no job is found again by its content, so that is stored even if it is empty."""
    return bool(delivery.content or not delivery.jobs)


def _fields(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}
