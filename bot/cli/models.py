"""Commands that list and switch model versions, wherever the worker keeps them."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import Config, Corpus, settings_for, whoami, with_database
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

app = typer.Typer()


@app.command()
def models(context: typer.Context, config: Config = None) -> None:
    """List the model versions, oldest first. A star marks each corpus's active one."""
    from bot.commands.admin_replies import model_line
    from bot.learning.registry import open_registry
    from bot.store.duels import records_of
    from bot.store.standings import tallies_of

    settings = settings_for(context, config)

    async def show(database: AsyncEngine) -> None:
        async with open_registry(settings, database) as registry:
            known, active = await registry.versions(), await registry.active()
        tallies, duels = await tallies_of(database, None), await records_of(database, None)
        for version, manifest in known.items():
            print(model_line(version, manifest, active.values(), tallies, duels))

    with_database(settings, show)


@app.command()
def rollback(
    context: typer.Context,
    version: Annotated[str | None, typer.Argument(help="Default: the previous model.")] = None,
    corpus: Corpus = DEFAULT_CORPUS,
    config: Config = None,
) -> None:
    """Make another model version active. A running bot switches at its next request."""
    from bot.learning.registry import open_registry

    settings = settings_for(context, config)

    async def switch(database: AsyncEngine) -> str:
        async with open_registry(settings, database) as registry:
            return await registry.roll_back(version, whoami(), corpus)

    print(f"{with_database(settings, switch)} is now active.")
