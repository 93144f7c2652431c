"""Stores reactions as they come, from which each person's one vote is derived."""

import time
from collections.abc import Container
from dataclasses import asdict
from functools import cache
from typing import Any

from cachetools import TTLCache
from sqlalchemy import Executable, bindparam, delete, exists, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.chat.messages import Direction, Post, Reaction, Thumb, Thumbs
from bot.store.batching import Batched, persistently
from bot.store.blocking import recount_voters
from bot.store.database import is_sqlite, upsert
from bot.store.failures import logged
from bot.store.people import Pseudonyms
from bot.store.posts import Posted
from bot.store.schema import blocked, forgotten, posts, reactions, requests
from bot.store.standings import recount

type Row = dict[str, Any]

_BUTTON = "button"  # both buttons are one emoji, so that a new vote replaces the last
_POST = ("platform", "channel", "message")


class Votes:
    def __init__(
        self, database: AsyncEngine, people: Pseudonyms, blocked_users: Container[str] = ()
    ) -> None:
        self._database, self._people, self._blocked = database, people, blocked_users
        self._record = Batched(persistently(database, _record_all), rest=10)
        self._lately: TTLCache[tuple[str, Post], list[Row]] = TTLCache(maxsize=5000, ttl=120)

    async def record(self, reaction: Reaction) -> None:
        """Ignores a message that is not ours, and an event older than the last one like it."""
        if reaction.thumb.user not in self._blocked:
            row = self._row(reaction.platform, reaction.thumb, reaction.held, reaction.at)
            row |= asdict(reaction.post)
            self._lately.setdefault((reaction.platform, reaction.post), []).append(row)
            with logged(self._database.url):
                await self._record([row])

    async def catch_up(self, platform: str, post: Post) -> None:
        """For a post that has just been recorded: a quick reaction can get here before it."""
        if early := self._lately.pop((platform, post), None):
            await self._record(early)

    async def press(self, platform: str, request: int, user: str, direction: Direction) -> None:
        row = self._row(platform, Thumb(user, _BUTTON, direction), True, time.time())
        await self._record([row | {"request": request}])

    async def clear(self, platform: str, post: Post, emoji: list[str] | None = None) -> None:
        """A moderator has removed these emoji from a message, or all of them."""
        posted = select(posts.c.id).filter_by(platform=platform, **asdict(post))
        request = select(requests.c.id).where(requests.c.post.in_(posted))
        earlier = reactions.c.request.in_(request) & (reactions.c.changed <= time.time())
        which = reactions.c.emoji.in_(emoji) if emoji else reactions.c.emoji != _BUTTON
        clearing = update(reactions).where(earlier, which).values(held=False)

        async def work(connection: AsyncConnection, _: list[None]) -> None:
            await recount(
                connection, set(await connection.scalars(clearing.returning(reactions.c.request)))
            )

        await self.settled()
        with logged(self._database.url):
            await persistently(self._database, work)([])

    async def settled(self) -> None:
        await self._record.settled()

    async def reconcile(self, platform: str, posted: Posted, thumbs: Thumbs, at: float) -> None:
        """Makes the stored reactions those that a message had at a time, unless they have
        changed since."""
        rows = (
            self._row(platform, t, True, at) for t in thumbs.held if t.user not in self._blocked
        )
        shown = {(row["voter"], row["emoji"]): row for row in rows}
        held = select(reactions).where(reactions.c.request == posted.request, reactions.c.held)
        gone = select(forgotten.c.person).where(forgotten.c.erased > posted.created)
        await self.settled()
        async with self._database.connect() as connection:
            found = await connection.execute(held.where(reactions.c.emoji != _BUTTON))
            stored = {(row["voter"], row["emoji"]): dict(row) for row in found.mappings()}
            voters = {voter for voter, _ in shown}
            erased = set(await connection.scalars(gone.where(forgotten.c.person.in_(voters))))
        changes = [row for key, row in shown.items() if key not in stored and key[0] not in erased]
        if thumbs.complete:
            dropped = (row for key, row in stored.items() if key not in shown)
            changes += [row | {"held": False, "changed": at} for row in dropped]
        if changes:
            await self._record([row | {"request": posted.request} for row in changes])

    def _row(self, platform: str, thumb: Thumb, held: bool, at: float) -> Row:
        return {
            "platform": platform,
            "voter": self._people.of(platform, thumb.user),
            "emoji": thumb.emoji,
            "direction": thumb.direction,
            "held": held,
            "changed": at,
        }


@cache
def _recording(on_sqlite: bool) -> Executable:
    values = {column.name: bindparam(column.name, type_=column.type) for column in reactions.c}
    was_erased = exists().where(
        forgotten.c.person == values["voter"], forgotten.c.erased > values["changed"]
    )
    row = select(*values.values()).where(
        exists().where(requests.c.id == values["request"], requests.c.votable), ~was_erased
    )
    adding = upsert(reactions, on_sqlite).from_select(list(reactions.c), row)
    return adding.on_conflict_do_update(
        index_elements=reactions.primary_key,
        set_={name: adding.excluded[name] for name in ("direction", "held", "changed")},
        where=reactions.c.changed <= adding.excluded.changed,
    )


async def _record_all(connection: AsyncConnection, groups: list[list[Row]]) -> None:
    """A row names its request, or else its post."""
    rows = [row for group in groups for row in group]
    by_post = [row for row in rows if "request" not in row]
    alike = (posts.c[name].in_({row[name] for row in by_post}) for name in _POST)
    voted_on = select(requests.c.id, *posts.c[_POST]).join(posts).where(*alike, requests.c.votable)
    request_of = {tuple(post): request for request, *post in await connection.execute(voted_on)}
    ours = [
        row | {"request": request}
        for row in rows
        if (request := row.get("request") or request_of.get(tuple(row[name] for name in _POST)))
    ]
    if ours:
        await connection.execute(_recording(is_sqlite(connection)), ours)
        await recount(connection, {row["request"] for row in ours})


async def set_blocked(database: AsyncEngine, people: set[str]) -> None:
    """Their votes stop counting, older ones too, and count again once they are unblocked."""
    async with database.begin() as connection:
        if not (changed := people ^ set(await connection.scalars(select(blocked.c.person)))):
            return
        await connection.execute(delete(blocked))
        if people:
            await connection.execute(insert(blocked), [{"person": person} for person in people])
        await recount_voters(connection, changed)
