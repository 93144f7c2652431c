"""What several commands have in common."""

import json
import os
import threading
import time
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

_SECONDS_BETWEEN_TICKS = 5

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
            ranges = {f"{name}_interval": _interval(cell) for name, cell in row.items()}
            print_json({**row, **{name: ends for name, ends in ranges.items() if ends}})
        table.add_row(*(escape(_shown(cell)) for cell in row.values()))
    if not as_json:
        Console().print(table, "")


def _interval(cell: object) -> tuple[float, float] | None:
    """A `training.evaluation.intervals.Estimate` has one."""
    return getattr(cell, "interval", None)


def _shown(cell: str | float | None) -> str:
    if ends := _interval(cell):
        return f"{cell:.3f} ({ends[0]:.2f}–{ends[1]:.2f})"
    return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell)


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
        self._stage, self._is_done, self._is_ticking = "", True, False

    def __call__(self, stage: str, share: float, remark: str) -> None:
        from tqdm import tqdm

        if stage != self._stage or not self._is_ticking or (self._is_done and share < 1):
            layout = "{desc}: {percentage:3.0f}%|{bar:24}| {elapsed}<{remaining}{postfix}"
            self._stage = stage
            self._bar = tqdm(desc=stage, total=1.0, initial=share, bar_format=layout, mininterval=1)
        if not self._is_ticking:
            self._is_ticking = True
            threading.Thread(target=self._tick, daemon=True).start()
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(share - self._bar.n)
        self._is_done = share >= 1
        if self._is_done:
            self._bar.close()

    def _tick(self) -> None:
        """Keeps the bar's clock running through a step that cannot say how far it has got."""
        while True:
            time.sleep(_SECONDS_BETWEEN_TICKS)
            self._bar.refresh()
