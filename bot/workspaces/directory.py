"""Looks workspaces up, changes their settings, and erases those that the bot has left."""

import asyncio
import logging
from collections.abc import Callable, Collection

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store import workspaces as stored
from bot.store.batching import patiently
from bot.store.erasure import forget_workspace
from bot.workspaces.workspace import Workspace, WorkspaceSettings

log = logging.getLogger(__name__)


class Workspaces:
    def __init__(
        self, database: AsyncEngine, on_erasing: Callable[[str, str], None] = lambda *_: None
    ) -> None:
        """`on_erasing` is told a platform and a workspace, whose work in hand it must drop."""
        self._database, self._on_erasing = database, on_erasing
        self._changing = asyncio.Lock()

    async def get(self, platform: str, id: str) -> Workspace:
        """One that has set nothing has the default settings."""
        settings = await stored.settings_of(self._database, platform, id)
        return Workspace(platform, id, WorkspaceSettings.model_validate(settings))

    async def change(self, platform: str, id: str, **changes: object) -> Workspace:
        """Raises pydantic's ValidationError for a setting that does not exist or does not fit."""
        async with self._changing:
            before = (await self.get(platform, id)).settings
            settings = WorkspaceSettings.model_validate(before.model_dump() | changes)
            as_json = settings.model_dump(mode="json", exclude_defaults=True)
            await stored.save(self._database, platform, [id], settings=as_json)
        return Workspace(platform, id, settings)

    async def installed(self, platform: str, application: str, ids: Collection[str]) -> None:
        """Records that the bot is in these, as this application. Only that application's absence
        will count as an uninstall, so trying another token on this database erases nothing."""
        database = self._database
        await patiently(
            database, lambda: stored.save(database, platform, ids, installed=application)
        )

    async def installed_as(self, platform: str, application: str) -> set[str]:
        return await stored.installed_as(self._database, platform, application)

    async def uninstalled(self, platform: str, id: str) -> None:
        """Erases all that is stored about it."""
        self._on_erasing(platform, id)
        await patiently(self._database, lambda: forget_workspace(self._database, platform, id))
        self._on_erasing(platform, id)  # what was accepted meanwhile
        log.info("Erased %s workspace %s, where the app is no longer installed.", platform, id)
