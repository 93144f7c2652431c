"""Writes a filled spreadsheet out, with its text as text."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from generation.errors import SommelierError
from generation.text.spreadsheets import as_cell
from training.core.files import replacing
from training.data.cells import plain_number
from training.data.tables.sheets import Sheet
from training.sheets.filling import FilledTable

_SUFFIXES = (".csv", ".tsv", ".xlsx")


def check_target(path: Path) -> None:
    """Before any note is written for it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise SommelierError(f"The output's name must end in {', '.join(_SUFFIXES)}.")
    if path.exists():
        raise SommelierError(f"{path} exists already. Give the output a new name.")
    if not path.parent.is_dir():
        raise SommelierError(f"There is no folder {path.parent}.")


def save(table: FilledTable, path: Path) -> None:
    check_target(path)
    with replacing(path) as draft:
        if is_workbook(path):
            _write_workbook([*table.sheets, *table.other_sheets], draft)
            return
        # Without the byte-order mark, Excel garbles the é of Rosé.
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            write_text(table.sheets, file, "\t" if path.suffix.lower() == ".tsv" else None)


def is_workbook(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".xlsx"


def write_text(sheets: Sequence[Sheet], file: IO[str], separator: str | None = None) -> None:
    """One sheet after another, by default with the separator that they came with."""
    for sheet in sheets:
        writer = csv.writer(file, delimiter=separator or sheet.separator)
        writer.writerows([*map(_as_text, cells)] for cells in sheet.rows)


def _as_text(cell: Any) -> object:
    """`-5` is a number, and no formula."""
    return cell if isinstance(cell, str) and plain_number(cell) is not None else as_cell(cell)


def _write_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    for sheet in sheets:
        page = book.create_sheet(sheet.name or None)

        def as_value(cell: Any, page: Any = page) -> object:
            if cell is None or cell == "" or isinstance(cell, int | float):
                return None if cell == "" else cell
            text = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(" ", str(cell)))
            text.data_type = "s"  # Or one that starts with = would be a formula.
            return text

        for cells in sheet.rows:
            page.append([*map(as_value, cells)])
    book.save(path)
