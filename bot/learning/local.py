"""The active models, for code that runs them in its own process and has no event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from bot.config import Settings
from bot.store.glance import glance_at_active_models
from generation.artifacts.folder import ModelFolder, ModelStore
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine


def with_database[Result](
    settings: Settings, use: Callable[[AsyncEngine], Awaitable[Result]]
) -> Result:
    from bot.store.database import open_database

    async def opened() -> Result:
        async with open_database(settings) as database:
            return await use(database)

    return asyncio.run(opened())


class ServingModels(Mapping[str, ModelFolder]):
    """By corpus. Each is opened when first used, so a damaged one hinders only its own corpus."""

    def __init__(self, settings: Settings) -> None:
        model_store = settings.model_store
        self.recorded = _recorded(settings, model_store)
        """The versions that the database names, as a promotion must expect them."""
        self.versions = {DEFAULT_CORPUS: model_store.house_version} | self.recorded
        self._open = cache(model_store.open)

    def active(self, corpus: str = DEFAULT_CORPUS) -> ModelFolder:
        if corpus not in self:
            raise SommelierError(
                f"There is no {corpus} model. Run: sommelier train --corpus {corpus}"
            )
        return self[corpus]

    def __getitem__(self, corpus: str) -> ModelFolder:
        return self._open(self.versions[corpus])

    def __contains__(self, corpus: object) -> bool:
        return corpus in self.versions

    def __iter__(self) -> Iterator[str]:
        return iter(self.versions)

    def __len__(self) -> int:
        return len(self.versions)


def _recorded(settings: Settings, model_store: ModelStore) -> dict[str, str]:
    if not settings.database.url:
        file = settings.home / "sommelier.db"
        if active := glance_at_active_models(file, model_store.house_version):
            return active

    from bot.learning.registry import LocalModels, ModelRegistry

    async def look_up(database: AsyncEngine) -> dict[str, str]:
        source = LocalModels(model_store)
        if settings.worker.url:  # its house model may be another, which ours must not replace
            return await ModelRegistry(database, source).active()
        return await (await ModelRegistry.open(database, source)).active()

    return with_database(settings, look_up)
