"""Going back to another model version, from chat or from the command line."""

from collections.abc import Mapping

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.models import ActiveModel
from bot.store.retrains import Retrains
from generation.artifacts.folder import Manifest
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS


async def roll_back(
    database: AsyncEngine,
    known: Mapping[str, Manifest],
    version: str | None,
    who: str,
    corpus: str = DEFAULT_CORPUS,
) -> str:
    """To the version named, or else to the corpus's previous one. Returns it."""
    version = version or await ActiveModel(database, corpus).previous()
    if version not in known:
        raise SommelierError(f"There is no model {version}. Try: models")
    await ActiveModel(database, known[version].corpus).activate(version, "rollback")
    await Retrains(database).audit(who, f"rolled back to {version}")
    return version
