"""`make load`: start-up, response times, a minute's rush, faults, and a very large database."""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.bot.guessing import guessing
from benchmarks.bot.interfaces import interfaces
from benchmarks.bot.large_store import large_store
from benchmarks.bot.schedules import schedules
from benchmarks.bot.start_up import start_up
from benchmarks.bot.stress import faults, rush
from bot.cli.shared import print_rows

_PARTS = {
    "start": start_up,
    "interfaces": interfaces,
    "rush": rush,
    "faults": faults,
    "store": large_store,
    "guessing": guessing,
    "schedules": schedules,
}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(_PARTS))] = None,
    short: Annotated[bool, typer.Option(help="Fewer and smaller runs.")] = False,
) -> None:
    if unknown := set(parts or ()) - set(_PARTS):
        raise typer.BadParameter(f"{', '.join(unknown)}. Choose from {', '.join(_PARTS)}.")
    # Away from any real token, .env and bot.toml.
    for name in [name for name in os.environ if name.startswith(("SOMMELIER", "SLACK", "DISCORD"))]:
        del os.environ[name]
    for part in parts or _PARTS:
        with tempfile.TemporaryDirectory() as home:
            os.chdir(home)
            os.environ["SOMMELIER_HOME"] = home
            print_rows(asyncio.run(_PARTS[part](Path(home), short)), as_json=False)
            os.chdir(Path(home).parent)


typer.run(main)
