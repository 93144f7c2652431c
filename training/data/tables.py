"""Reads a table as people save it, a few thousand rows at a time: CSV with any common separator,
JSON, JSON Lines, Parquet or xlsx, compressed or not, with any case and a title above the header."""

import csv
import io
import json
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from generation.errors import SommelierError
from generation.text.words import fold, tidy

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_NOTHING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
_END_MARK = "\ud800"  # no UTF-8 text has it
_ROWS_AT_ONCE = 2000
_LARGEST_WHOLE_FILE = 500_000_000
_DAMAGE = (OSError, EOFError, ImportError, ValueError, csv.Error, zlib.error, lzma.LZMAError)
_ARCHIVE_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, KeyError, RecursionError)

csv.field_size_limit(50_000_000)

type Wanted = Sequence[Collection[str]]
"""Sets of columns. The header is the first row that has all of any one."""


@lru_cache(maxsize=1024)
def column_name(name: object) -> str:
    return fold(str(name)).replace(" ", "_")


def read_table(path: Path, wanted: Wanted) -> Iterator[pd.DataFrame]:
    """Every cell as text, under lower_case column names. `-` is standard input."""
    try:
        with ExitStack() as stack:
            file = _open(path, stack)
            for table in _reader_for(file)(file, wanted):
                yield table.drop(columns="", errors="ignore").dropna(how="all")
    except UnicodeDecodeError:
        piped = " If it is compressed, give the file's name instead." if str(path) == "-" else ""
        raise SommelierError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".{piped}') from None
    except (*_DAMAGE, *_ARCHIVE_DAMAGE) as error:
        raise SommelierError(f"Cannot read {path}: {str(error).strip()}") from None


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    if str(path) != "-" and (path.is_file() or not path.exists()):
        file: IO[bytes] = stack.enter_context(
            get_handle(path, "rb", compression="infer", is_text=False)
        ).handle
        return file
    # A pipe cannot be read twice.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(
        sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb")), copy
    )
    copy.seek(0)
    return copy


def _reader_for(file: IO[bytes]) -> Callable[[IO[bytes], Wanted], Iterator[pd.DataFrame]]:
    """By content, since Yelp's JSON Lines are named `.json`, and a pipe has no name."""
    start = file.read(4096)
    file.seek(0)
    if start.startswith(b"PAR1"):
        return _parquet
    if start.startswith(b"PK\3\4"):
        return _workbook
    return _json if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\]]|\{\s*")', start) else _separated


def _separated(file: IO[bytes], wanted: Wanted) -> Iterator[pd.DataFrame]:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    for number, line in enumerate(islice(text, _LINES_ABOVE_HEADER), start=1):
        for separator in _SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if _is_header(header, wanted):
                return _under(header, _cells(text, separator), number)
    raise ValueError(f"it does not start like JSON, and {_no_header(wanted)}")


def _cells(text: IO[str], separator: str) -> Iterator[list[str]]:
    """A quote that is never closed would swallow the rest of the file, and the end mark with it."""
    lines = csv.reader(chain(text, [_END_MARK]), delimiter=separator, skipinitialspace=True)
    for row in lines:
        if row == [_END_MARK]:
            return
        if row and row[-1].endswith(_END_MARK):
            raise ValueError("a quotation mark is opened and never closed")
        yield row


def _workbook(file: IO[bytes], wanted: Wanted) -> Iterator[pd.DataFrame]:
    from openpyxl import load_workbook

    tables = []
    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        rows = sheet.iter_rows(values_only=True)
        for number, header in enumerate(islice(rows, _LINES_ABOVE_HEADER), start=1):
            if _is_header(names := [cell or "" for cell in header], wanted):
                tables.append(_under(names, rows, number))
                break
    if not tables:
        raise _no_header(wanted)
    return chain(*tables)


def _under(
    header: Sequence[Any], rows: Iterable[Sequence[Any]], line: int
) -> Iterator[pd.DataFrame]:
    def records() -> Iterator[list[Any]]:
        for number, row in enumerate(rows, start=line + 1):
            if any(row[len(header) :]):
                raise ValueError(f"row {number} has more cells than the header. Check its quotes")
            yield [*row[: len(header)], *[None] * (len(header) - len(row))]

    for chunk in _chunks(records()):
        yield _as_text(pd.DataFrame(chunk, columns=list(header), dtype=object))


def _parquet(file: IO[bytes], _: Wanted) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(file).iter_batches(_ROWS_AT_ONCE):
        yield _as_text(pd.DataFrame(batch.to_pylist(), dtype=object))


def _json(file: IO[bytes], _: Wanted) -> Iterator[pd.DataFrame]:
    for chunk in _chunks(_json_records(io.TextIOWrapper(file, "utf-8-sig"))):
        if not all(isinstance(record, dict) for record in chunk):
            raise ValueError("it must hold one JSON object for each row")
        named = [{column_name(key): value for key, value in record.items()} for record in chunk]
        yield _as_text(pd.DataFrame(named, dtype=object))


def _json_records(text: IO[str]) -> Iterator[Any]:
    lines = iter(partial(text.readline, _LARGEST_WHOLE_FILE), "")
    starts = [line.strip() for line in islice(filter(str.strip, lines), 2)]
    text.seek(0)
    if len(starts) == 2 and starts[0][0] + starts[0][-1] == "{}":
        for number, line in enumerate(text, start=1):
            try:
                yield from [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON: {error.msg}") from None
        return
    if len(whole := text.read(_LARGEST_WHOLE_FILE)) == _LARGEST_WHOLE_FILE:
        raise ValueError("one JSON document may be 500 MB at most. Save it as JSON Lines")
    document = json.loads(whole)
    if isinstance(document, dict):  # one row, a list under some key, or pandas's columns
        lists = [
            v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        if all(isinstance(value, dict) for value in document.values()):
            lists = [pd.DataFrame(document, dtype=object).to_dict("records")]
        document = lists[0] if len(lists) == 1 else [document]
    yield from document


def _chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    table.columns = pd.Index([column_name(name) for name in table.columns])
    if (twice := table.columns[table.columns.duplicated() & (table.columns != "")]).size:
        raise ValueError(f"it has two columns named {twice[0]}. Rename or remove one")
    return table.map(_cell, na_action="ignore")


def _cell(value: object) -> str | None:
    return None if (text := tidy(str(value))) in _NOTHING else text


def _is_header(cells: Iterable[object], wanted: Wanted) -> bool:
    names = set(map(column_name, cells))
    return any(names.issuperset(columns) for columns in wanted)


def _no_header(wanted: Wanted) -> ValueError:
    return ValueError(f"no header row has the columns {'; or '.join(map(', '.join, wanted))}")
