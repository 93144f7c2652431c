"""The model registry: which versions there are, which are active, and every way that changes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol, Self

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Settings
from bot.store.audit import audit
from bot.store.models import ActiveModel, active_models
from generation.artifacts.folder import Listing, ModelStore
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

CHANGED_MEANWHILE = "the active model changed meanwhile"


class ModelSource(Protocol):
    """Where the model folders are: with a worker, or in this home folder."""

    async def house_model(self) -> str: ...

    async def models(self) -> Listing: ...


class LocalModels:
    def __init__(self, model_store: ModelStore) -> None:
        self._model_store = model_store

    async def house_model(self) -> str:
        return self._model_store.house_version

    async def models(self) -> Listing:
        return self._model_store.listing()


class ModelRegistry:
    def __init__(self, database: AsyncEngine, source: ModelSource) -> None:
        self._database, self._source = database, source

    @classmethod
    async def open(cls, database: AsyncEngine, source: ModelSource) -> Self:
        """The source's house model takes its place in the history first, if it is a new one."""
        await ActiveModel(database, DEFAULT_CORPUS).offer_house(await source.house_model())
        return cls(database, source)

    async def versions(self) -> Listing:
        return await self._source.models()

    async def active(self) -> dict[str, str]:
        """By corpus."""
        return await active_models(self._database)

    async def promote(self, corpus: str, model: str, over: str | None, reason: str) -> bool:
        """Activates a model that has passed the gate against `over`, unless someone has switched
        from `over` since. Returns whether the model is now active."""
        return await ActiveModel(self._database, corpus).compare_and_set(over, model, reason)

    async def roll_back(self, version: str | None, who: str, corpus: str = DEFAULT_CORPUS) -> str:
        """To the version named, or else to the corpus's previous one. Returns it."""
        version = version or await ActiveModel(self._database, corpus).previous()
        manifest = (await self.versions()).get(version, f"There is no model {version}. Try: models")
        if isinstance(manifest, str):
            raise SommelierError(manifest)
        await ActiveModel(self._database, manifest.corpus).activate(version, "rollback")
        await audit(self._database, who, f"rolled back to {version}")
        return version


@asynccontextmanager
async def open_registry(settings: Settings, database: AsyncEngine) -> AsyncIterator[ModelRegistry]:
    """For a command that runs no model, and so needs a worker only if the folders are there."""
    if settings.worker.url:
        from bot.worker.local import connect_worker

        async with connect_worker(settings) as worker:
            yield await ModelRegistry.open(database, worker)
    else:
        yield await ModelRegistry.open(database, LocalModels(settings.model_store))
