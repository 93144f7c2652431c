"""Commands for running it: the bot, a worker on its own, a check-up, and a backup."""

from contextlib import suppress
from pathlib import Path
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

    from bot.ops.doctor import examine

    raise typer.Exit(not asyncio.run(examine(settings_for(context, config))))


@app.command()
def backup(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(help="A new one. Default: named by the time.")
    ] = None,
    config: Config = None,
) -> None:
    """Copy the database, models and corpora to a folder. The bot may keep running."""
    import time

    from bot.ops.backup import back_up

    settings, target = (
        settings_for(context, config),
        folder or Path(time.strftime("sommelier-%Y%m%d-%H%M%S")),
    )
    left_out = back_up(settings, target)
    print(f"Wrote {target}. It leaves out:", *left_out, sep="\n- ")
    if settings.database.url:
        print("To restore it, its database must also go back to where database.url points.")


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

    server = worker_app(settings_for(context, config), exit_if_hung=True)
    web.run_app(server, host=host, port=port, access_log=None)
