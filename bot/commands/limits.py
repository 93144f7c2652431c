"""How much one person may ask for, and how long the queue may grow."""

import time
from collections.abc import Hashable

from cachetools import TTLCache

from bot.config import Limits
from bot.store.intake import Load

TOO_MUCH = "That is a lot of wine for one minute. Try again shortly."


def refusal(limits: Limits | None, own_limit: int | None, load: Load) -> str | None:
    """A workspace's own limit counts only what was asked for there."""
    if own_limit and load.asked_here_this_minute >= own_limit:
        return TOO_MUCH
    if not limits:
        return None
    if load.asked_this_minute >= limits.per_user_per_minute:
        return TOO_MUCH
    # A tenth more is kept for workspaces with nothing waiting, so that one cannot shut out all.
    room = limits.queue + (0 if load.waiting_here else limits.queue // 10)
    return "Too many people are waiting. Try again in a minute." if load.waiting >= room else None


def per_minute(limits: Limits | None, own_limit: int | None) -> int | None:
    """The lower of the operator's limit and a workspace's."""
    both = [limits.per_user_per_minute if limits else None, own_limit]
    return min(filter(None, both), default=None)


class Pace:
    """A limit for each minute, on work that does not go through the queue."""

    def __init__(self) -> None:
        self._times: TTLCache[Hashable, list[float]] = TTLCache(maxsize=100_000, ttl=60)

    def admits(self, key: Hashable, most: int) -> bool:
        now = time.monotonic()
        recent = [then for then in self._times.get(key, []) if then > now - 60]
        if has_room := len(recent) < most:
            self._times[key] = [*recent, now]
        return has_room
