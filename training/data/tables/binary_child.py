"""Parses the workbook or Parquet file on standard input, under a cap on memory.

It prints a JSON line for each row, `[sheet, number, cells]`, and a JSON string if it has to refuse.
"""

import json
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from generation.text.lines import LONGEST_LINE
from training.data.tables.limits import PARSER_MEMORY, check_columns, check_expansion

type Records = Iterator[tuple[str, int, list[Any]]]

_ROWS_AT_ONCE = 64
_LONGEST_THRIFT_LIST = 100_000


def workbook(file: IO[bytes]) -> Records:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum

    book = CalamineWorkbook.from_filelike(file)
    for name in (meta.name for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet):
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sorted(sheet.merged_cell_ranges, reverse=True)
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        check_columns(sheet.width)
        if not sheet.start:
            continue
        # A cell that is merged downwards holds for every row that it covers.
        covering: dict[int, tuple[int, Any]] = {}
        for row, cells in enumerate(sheet.iter_rows()):
            if cells.count("") == len(cells):
                continue
            while merged and merged[-1][0][0] <= row:
                (top, left), (bottom, _) = merged.pop()
                if top == row and 0 <= (column := left - sheet.start[1]) < len(cells):
                    covering[column] = bottom, cells[column]
            for column, (bottom, value) in covering.items():
                if row <= bottom and cells[column] == "":
                    cells[column] = value
            yield name, row + 1, [_whole_if_it_is(cell) for cell in cells]


def parquet(file: IO[bytes]) -> Records:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(
        file, thrift_container_size_limit=_LONGEST_THRIFT_LIST, buffer_size=2**20, pre_buffer=False
    )
    layout = table.metadata
    check_columns(layout.num_columns)
    chunks = (
        layout.row_group(group).column(column)
        for group in range(layout.num_row_groups)
        for column in range(layout.num_columns)
    )
    unpacked = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    check_expansion(unpacked, file.seek(0, 2))
    yield "", 0, table.schema_arrow.names
    batches = table.iter_batches(_ROWS_AT_ONCE, use_threads=False)
    columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
    rows = (cells for batch in columns for cells in zip(*batch, strict=True))
    for number, cells in enumerate(rows, start=1):
        yield "", number, list(cells)


def _whole_if_it_is(cell: object) -> object:
    """A workbook stores 2019 as 2019.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _as_json(cell: object) -> object:
    """Some programs store text as bytes. Bytes that are not text must not pass for it."""
    if not isinstance(cell, bytes):
        return str(cell)
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return {"bytes": len(cell)}


def main() -> None:
    for limit, size in (resource.RLIMIT_DATA, PARSER_MEMORY), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(limit, (size, size))
    os.lseek(sys.stdin.fileno(), 0, os.SEEK_SET)  # The parent has read ahead in the same file.
    encode = json.JSONEncoder(default=_as_json).encode
    try:
        for record in {"workbook": workbook, "parquet": parquet}[sys.argv[1]](sys.stdin.buffer):
            line = encode(record)
            # Escapes make the line longer than its row, so it only says when to count.
            if len(line) > LONGEST_LINE and sum(len(str(c)) for c in record[2]) > LONGEST_LINE:
                raise ValueError(
                    f"row {record[1]:,} is over the limit of {LONGEST_LINE:,} characters"
                )
            print(line)
    except MemoryError:
        raise
    except Exception as error:
        is_limit = type(error) is ValueError
        print(encode(str(error) if is_limit else f"it is damaged, locked or too large ({error})"))


if __name__ == "__main__":
    main()
