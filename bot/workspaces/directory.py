"""Looks workspaces up, changes their settings, and erases those that the bot has left."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial

from cachetools import TTLCache
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store import workspaces as stored
from bot.store.batching import Batched, patiently
from bot.store.erasure import erase_unfinished, forget_workspace
from bot.store.failures import logged
from bot.store.places import Place
from bot.workspaces.workspace import Workspace, WorkspaceSettings

log = logging.getLogger(__name__)

_DAY = 86400
_MOST_DAYS_SINCE_SEEN = 14
_SECONDS_BETWEEN_ERASURES = 3600
_SECONDS_REMEMBERED, _MOST_REMEMBERED = 10, 10_000


class Workspaces:
    def __init__(
        self,
        database: AsyncEngine,
        on_leaving: Callable[[str, str], None] = lambda *_: None,
        grace_days: int = 0,
    ) -> None:
        """`on_leaving` is told a platform and a workspace, whose work in hand it must drop."""
        self._database, self._on_leaving, self.grace_days = database, on_leaving, grace_days
        self._look_up = Batched(partial(stored.settings_of, database))
        self._recent: TTLCache[Place, WorkspaceSettings] = TTLCache(
            _MOST_REMEMBERED, _SECONDS_REMEMBERED
        )
        self._erasing = asyncio.Lock()

    async def get(self, platform: str, id: str) -> Workspace:
        """One that has set nothing has the default settings."""
        settings = await self._look_up((platform, id))
        return Workspace(platform, id, WorkspaceSettings.model_validate(settings))

    async def settings(self, place: Place) -> WorkspaceSettings:
        """For every command, so mostly from memory. A change made here shows at once, and one made
        elsewhere within seconds."""
        return self._recent.get(place) or self._recent.setdefault(
            place, (await self.get(*place)).settings
        )

    async def change(self, platform: str, id: str, **changes: object) -> Workspace:
        """Raises pydantic's ValidationError for a setting that does not exist or does not fit."""
        return Workspace(platform, id, await self.revise((platform, id), lambda _: changes))

    async def revise(
        self, place: Place, changes: Callable[[WorkspaceSettings], Mapping[str, object]]
    ) -> WorkspaceSettings:
        """For changes that depend on the settings as they are."""

        def revised(before: stored.Stored) -> stored.Stored:
            after = {**before, **changes(WorkspaceSettings.model_validate(before))}
            settings = WorkspaceSettings.model_validate(after)
            return settings.model_dump(mode="json", exclude_defaults=True)

        saved = await stored.revise_settings(self._database, place, revised)
        self._recent[place] = settings = WorkspaceSettings.model_validate(saved)
        return settings

    async def installed(self, platform: str, application: str, ids: Collection[str]) -> None:
        """Records that the bot is in these, as this application. Only that application's absence
        will count as an uninstall, so trying another token on this database erases nothing."""
        database = self._database
        async with self._erasing:
            await patiently(
                database, lambda: stored.mark_installed(database, platform, application, ids)
            )

    async def installed_as(self, platform: str, application: str) -> set[str]:
        return await stored.installed_as(self._database, platform, application)

    async def uninstalled(self, platform: str, id: str, last_seen: float | None = None) -> None:
        """Drops its token and its waiting requests, and erases the rest unless the bot is back in
        time. An uninstall that is found late has less, to keep within Slack's deadline."""
        database, now = self._database, time.time()
        when = min(now, (last_seen or now) + (_MOST_DAYS_SINCE_SEEN - self.grace_days) * _DAY)
        self._on_leaving(platform, id)
        await patiently(database, lambda: stored.mark_removed(database, (platform, id), when))
        self._on_leaving(platform, id)  # what was accepted meanwhile
        await patiently(database, lambda: erase_unfinished(database, platform, id))
        log.info("The app is no longer installed in %s workspace %s.", platform, id)
        await self.erase_overdue()

    async def erase_overdue(self) -> None:
        """Those whose days of grace are over."""
        with logged(self._database.url):
            while await self._erase_one():
                pass

    async def keep_erasing(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_ERASURES)
            await self.erase_overdue()

    async def _erase_one(self) -> bool:
        async with self._erasing:
            latest = time.time() - self.grace_days * _DAY
            if place := await stored.first_removed_before(self._database, latest):
                self._on_leaving(*place)
                await forget_workspace(self._database, *place)
                self._recent.pop(place, None)
                log.info("Erased %s workspace %s, where the app is no longer installed.", *place)
        return bool(place)
