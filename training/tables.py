"""Reads a table as people save it: any common separator, any case, a title above the header."""

import csv
import io
import sys
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from generation.errors import SommelierError
from generation.text import fold

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20


def read_table(path: Path, required: Collection[str]) -> pd.DataFrame:
    """Every cell as text, under lower_case column names. `-` is standard input."""
    try:
        text = _read_text(path)
        start, separator = _find_header(text, required)
        table = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            skiprows=start,
            header=None,  # read as a row, so that a longer row below is an error, not an index
            dtype=str,
            skipinitialspace=True,
        )
    except UnicodeDecodeError:
        raise SommelierError(f"{path} is not UTF-8 text. {_how_to_mend(path)}") from None
    except (OSError, EOFError, ValueError, csv.Error, zlib.error, zipfile.BadZipFile) as error:
        raise SommelierError(f"Cannot read {path}: {str(error).strip()}") from None
    table.columns = pd.Index([_column_name(name) for name in table.iloc[0].fillna("")])
    table = table.iloc[1:].drop(columns="", errors="ignore").dropna(how="all")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise SommelierError(f"{path} has two columns named {twice}. Rename or remove one.")
    return table


def _how_to_mend(path: Path) -> str:
    piped = " If it is compressed, give the file's name instead." if str(path) == "-" else ""
    return f'Save it as "CSV UTF-8".{piped}'


def _read_text(path: Path) -> str:
    source = sys.stdin.buffer if str(path) == "-" else path
    with get_handle(source, "r", encoding="utf-8-sig", compression="infer") as opened:
        return str(opened.handle.read())


def _column_name(name: str) -> str:
    return fold(name).replace(" ", "_")


def _find_header(text: str, required: Collection[str]) -> tuple[int, str]:
    lines = io.StringIO(text, newline=None)
    for number, line in zip(range(_LINES_ABOVE_HEADER), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator))
            if set(required) <= set(map(_column_name, cells)):
                return number, separator
    raise ValueError(f"no header row has the columns {', '.join(required)}")
