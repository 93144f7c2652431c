"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import io
import os
import sys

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
    os.umask(0o077)  # everything written is state, and private to its owner
    gc.set_threshold(50_000)  # the default has imports spend a fifth of their time collecting
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="sommelier")
    except (SommelierError, OSError) as error:
        sys.exit(f"sommelier: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"sommelier: this install has no {error.name}. Run that where the worker is.")
    finally:
        # Or the exit spends half a second looking for garbage among torch's objects. Triton, which
        # training imports, would report what is not collected as a leak.
        if "triton" not in sys.modules:
            gc.freeze()
