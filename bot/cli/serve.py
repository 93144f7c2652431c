"""Commands for running it: the bot, a worker on its own, and a check of the set-up."""

from contextlib import suppress
from typing import Annotated

import typer

from bot.cli.shared import Config, settings_for

app = typer.Typer()


@app.command()
def run(context: typer.Context, config: Config = None) -> None:
    """Start the bot on each platform that has tokens, or else in this terminal."""
    import asyncio

    import bot.app

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(bot.app.run(settings_for(context, config)))


@app.command()
def doctor(context: typer.Context, config: Config = None) -> None:
    """Check the tokens, scopes, database, worker and model, and say how to mend each."""
    import asyncio

    from bot.doctor import examine

    raise typer.Exit(not asyncio.run(examine(settings_for(context, config))))


@app.command()
def worker(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8765,
    config: Config = None,
) -> None:
    """Serve models to a bot elsewhere. Both need the same SOMMELIER_WORKER__TOKEN."""
    from aiohttp import web

    from bot.worker.server import worker_app

    web.run_app(worker_app(settings_for(context, config)), host=host, port=port, access_log=None)
