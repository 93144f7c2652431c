"""What several commands have in common."""

import json
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.config import Settings
    from bot.learning.local import ServingModels
    from generation.artifacts.folder import ModelFolder

Config = Annotated[
    Path | None, typer.Option("--config", help="A settings file to read instead of ./bot.toml.")
]
Corpus = Annotated[str, typer.Option(help="The corpus's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def settings_for(context: typer.Context, config: Path | None) -> Settings:
    """`--config` may come before or after the command's name."""
    from bot.config import load_settings
    from bot.ops.leftovers import sweep
    from bot.ops.logs import configure_logging

    settings = load_settings(config or context.obj)
    configure_logging(settings.monitoring.json_logs)
    sweep(settings)
    return settings


def print_json(record: object) -> None:
    print(json.dumps(record, ensure_ascii=False), flush=True)


def print_rows(rows: Sequence[Mapping[str, str | float | None]], as_json: bool) -> None:
    from rich.console import Console
    from rich.markup import escape
    from rich.table import Table

    table = Table(*rows[0], box=None)
    for row in rows:
        if as_json:
            print_json(row)
        cells = (
            f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else cell
            for cell in row.values()
        )
        table.add_row(*(escape(str(cell)) for cell in cells))
    if not as_json:
        Console().print(table, "")


def whoami() -> str:
    return f"user {os.getuid()} (command line)"


def with_database[Result](
    settings: Settings, use: Callable[[AsyncEngine], Awaitable[Result]]
) -> Result:
    from bot.learning import local

    return local.with_database(settings, use)


def serving(settings: Settings) -> ServingModels:
    from bot.learning.local import ServingModels

    return ServingModels(settings)


def active_model(settings: Settings, corpus: str = DEFAULT_CORPUS) -> ModelFolder:
    return serving(settings).active(corpus)


class ProgressBars:
    """A `training.core.progress.Progress` that draws one bar for each stage, on standard error."""

    def __init__(self) -> None:
        self._stage = ""

    def __call__(self, stage: str, share: float, remark: str) -> None:
        from tqdm import tqdm

        if stage != self._stage:
            layout = "{desc}: {percentage:3.0f}%|{bar:24}| {elapsed}<{remaining}{postfix}"
            self._stage = stage
            self._bar = tqdm(desc=stage, total=1.0, initial=share, bar_format=layout, mininterval=1)
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(share - self._bar.n)
        if share >= 1:
            self._bar.close()
