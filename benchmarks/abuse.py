"""How many disguised words the abuse filter catches, and how much real text it refuses.

    python -m benchmarks.abuse winemag-data-130k-v2.csv --show

A file is CSV or JSON Lines, and may be compressed. Equal texts in a column count once.
"""

import time
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from benchmarks.disguises import KINDS, disguised
from benchmarks.timing import Table
from bot.cli.shared import print_rows
from generation.guards.abuse import is_abusive

_COLUMNS = ("description", "title", "winery", "reviewText", "summary", "text", "name")


def main(
    files: Annotated[list[Path] | None, typer.Argument(exists=True, dir_okay=False)] = None,
    count: Annotated[int, typer.Option(min=1, help="Disguises of each kind.")] = 2000,
    seed: int = 0,
    show: Annotated[bool, typer.Option(help="Print what is missed or refused.")] = False,
) -> None:
    if files:
        print_rows([row for file in files for row in _refusals(file, show)], as_json=False)
    catches: Table = []
    for kind in KINDS:
        missed = [text for text in disguised(kind, count, seed) if not is_abusive(text)]
        catches.append({"disguise": kind, "caught": f"{1 - len(missed) / count:.2%}"})
        if show:
            typer.echo(f"Missed, {kind}: {missed}")
    print_rows(catches, as_json=False)


def _refusals(file: Path, show: bool) -> Table:
    rows = pd.read_json(file, lines=True) if ".json" in file.name else pd.read_csv(file)
    table: Table = []
    for column in rows.columns.intersection(list(_COLUMNS)):
        texts = [str(text) for text in rows[column].dropna().unique()]
        if not texts:
            continue
        started = time.process_time()
        refused = list(filter(is_abusive, texts))
        seconds = time.process_time() - started
        table.append(
            {
                "column": f"{file.name}: {column}",
                "texts": len(texts),
                "refused": len(refused),
                "share": f"{len(refused) / len(texts):.3%}",
                "CPU µs each": round(1e6 * seconds / len(texts)),
            }
        )
        if show:
            typer.echo(f"Refused, {file.name}: {refused}")
    return table


if __name__ == "__main__":
    typer.run(main)
