"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

import typer

from bot.cli import (
    data,
    dataset,
    dials,
    erase,
    export,
    measure,
    models,
    reviews,
    serve,
    train,
    wine,
)
from bot.cli.shared import Config
from generation.errors import SommelierError

app = typer.Typer(
    help="Wine tasting notes for Slack, Discord and the terminal.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, tokens among them
)
for commands in (serve, reviews, dataset, export, erase, train, models, measure):
    app.add_typer(commands.app)
app.add_typer(data.app, name="data")
app.add_typer(dials.app, name="dial")
app.add_typer(wine.app, name="wine")


@app.callback()
def _before_any_command(context: typer.Context, config: Config = None) -> None:
    context.obj = config


def main() -> None:
    status = 1
    atexit.register(lambda: _exit_at_once(status))  # the first to be registered is the last to run
    os.umask(0o077)  # everything written is state, and private to its owner
    gc.set_threshold(50_000)  # the default has imports spend a fifth of their time collecting
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="sommelier")
    except SystemExit as end:
        status = 1 if isinstance(end.code, str) else end.code or 0
        raise
    except (SommelierError, OSError) as error:
        sys.exit(f"sommelier: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"sommelier: this install has no {error.name}. Run that where the worker is.")


def _exit_at_once(status: int) -> None:
    """Python would spend most of a second taking torch apart. If the output cannot be written, the
    usual exit follows, and says so."""
    with suppress(OSError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)
