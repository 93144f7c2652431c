"""Commands that list and switch model versions, wherever the worker keeps them."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import Config, Corpus, settings_for, whoami, with_database
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.config import Settings
    from generation.artifacts.folder import Manifest

app = typer.Typer()


@app.command()
def models(context: typer.Context, config: Config = None) -> None:
    """List the model versions, oldest first. A star marks each corpus's active one."""
    from bot.commands.admin_replies import model_line
    from bot.store.models import active_models
    from bot.store.standings import tallies_of

    settings = settings_for(context, config)

    async def show(database: AsyncEngine) -> None:
        known = await _versions(settings, database)
        active, tallies = await active_models(database), await tallies_of(database, None)
        for version, manifest in known.items():
            print(model_line(version, manifest, active.values(), tallies))

    with_database(settings, show)


@app.command()
def rollback(
    context: typer.Context,
    version: Annotated[str | None, typer.Argument(help="Default: the previous model.")] = None,
    corpus: Corpus = DEFAULT_CORPUS,
    config: Config = None,
) -> None:
    """Make another model version active. A running bot switches at its next request."""
    from bot.learning.rollback import roll_back

    settings = settings_for(context, config)

    async def switch(database: AsyncEngine) -> str:
        return await roll_back(
            database, await _versions(settings, database), version, whoami(), corpus
        )

    print(f"{with_database(settings, switch)} is now active.")


async def _versions(settings: Settings, database: AsyncEngine) -> dict[str, Manifest]:
    """A new house model takes its place in the history first."""
    from bot.store.models import ActiveModel

    active = ActiveModel(database, DEFAULT_CORPUS)
    if not settings.worker.url:
        await active.offer_house(settings.model_store.house.version)
        return {model.version: model.manifest for model in settings.model_store.all()}
    from bot.worker.local import connect_worker

    async with connect_worker(settings) as worker:
        await active.offer_house(await worker.house_model())
        return await worker.models()
