"""Reads a table with every row and cell as it stands, for a caller that will write it back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from generation.text.lines import decoded
from training.data.tables.binary import parsed
from training.data.tables.delimited import read_records
from training.data.tables.json_rows import read_json
from training.data.tables.reader import opened_table
from training.data.tables.unpacking import on_disk


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Any]]
    """With any titles, the header, and the empty rows."""
    separator: str = ","


def read_sheets(path: Path, is_header: Callable[[Sequence[Any]], bool]) -> list[Sheet]:
    """In a text file, the separator is the one that gives a header."""
    with ExitStack() as stack:
        file, kind = stack.enter_context(opened_table(path))
        if kind == "delimited":
            return [Sheet("", *read_records(stack.enter_context(decoded(file)), is_header))]
        if kind == "json":
            return [_from_json(stack.enter_context(decoded(file)))]
        return list(_from_binary(parsed(kind, on_disk(file, stack))))


def _from_json(text: IO[str]) -> Sheet:
    rows = list(read_json(text))
    if broken := next((row for row in rows if row.fault), None):
        raise ValueError(f"{broken.place} has {broken.fault}")
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    return Sheet("", [names, *([row.cells.get(name) for name in names] for row in rows)])


def _from_binary(records: Iterator[tuple[str, int, list[Any]]]) -> Iterator[Sheet]:
    for name, own in groupby(records, key=lambda record: record[0]):
        rows: list[list[Any]] = []
        for _, number, cells in own:
            rows += [*([] for _ in range(number - 1 - len(rows))), cells]
        yield Sheet(name, rows)
