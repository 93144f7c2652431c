"""CSV with any common separator.

Many programs write quotation marks without escaping them, and a CSV parser then takes every row up
to the next mark for one cell. So `csv` reads each record strictly, and where it fails, or has
swallowed whole rows, the line is read by itself with its marks as text.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

from generation.text.lines import LONGEST_LINE, numbered_lines
from training.data.tables.limits import MOST_COLUMNS
from training.data.tables.rows import ROWS_ABOVE_HEADER, Cells, Header, Row, Wanted, rows_under

_SEPARATORS = ",;\t|"
_MOST_LINES_IN_A_ROW = 1000
_UNPAIRED = "a quotation mark that is never closed, or not doubled"

csv.field_size_limit(2 * LONGEST_LINE)


def read_delimited(text: IO[str], wanted: Wanted) -> Iterator[Row]:
    lines = _Lines(text)
    for _ in range(ROWS_ABOVE_HEADER):
        for separator in _SEPARATORS:
            for cells in _ways_to_read_header(lines, separator):
                if wanted.is_header(cells):
                    header = Header(cells, wanted)
                    lines.drop(len(lines.taken))
                    return rows_under(header, _records(lines, separator, header), wanted)
        lines.drop(1)
    raise ValueError(f"it does not start like JSON, and no header row has the columns {wanted}")


def read_records(
    text: IO[str], is_header: Callable[[list[str]], bool]
) -> tuple[list[list[str]], str]:
    """Every record, with the titles and the empty ones, and their separator."""
    lines = _Lines(text)
    top = list(islice(lines.record(), ROWS_ABOVE_HEADER))
    fitting = (s for line in top for s in _SEPARATORS if is_header(_alone(line, s)))
    # A column's name may have a line break in it, and then no line is a header by itself.
    separator = next(fitting, None) or max(_SEPARATORS, key="".join(top).count)
    records = []
    while first := next(lines.record(), ""):
        # A cell keeps its spaces, unless they would hide the quotation mark that opens it.
        is_padded = re.search(rf'(?:^|{re.escape(separator)}) +"', first)
        cells, used = _strictly(lines, separator, bool(is_padded)), len(lines.taken)
        if cells is None and first.count('"') % 2:
            raise ValueError(f"line {lines.number:,} has {_UNPAIRED}")
        if cells is None:
            cells, used = _alone(first, separator), 1
        records.append(cells)
        lines.drop(used)
    return records, separator


class _Lines:
    """A file's lines. Those of the current record can be read again, until they are dropped."""

    def __init__(self, text: IO[str]) -> None:
        self._source = numbered_lines(text)
        self._ahead: deque[str] = deque()
        self.number = 1
        self.taken: list[str] = []

    def record(self) -> Iterator[str]:
        """From the current record's first line, for as long as one row can be."""
        self.drop(0)
        size = 0
        while size <= LONGEST_LINE and len(self.taken) < _MOST_LINES_IN_A_ROW:
            line = self._ahead.popleft() if self._ahead else next(self._source, (0, ""))[1]
            if not line:
                return
            size += len(line)
            self.taken.append(line)
            yield line

    def drop(self, count: int) -> None:
        self.number += count
        self._ahead.extendleft(reversed(self.taken[count:]))
        self.taken = []


def _ways_to_read_header(lines: _Lines, separator: str) -> Iterator[list[str]]:
    yield _alone(next(lines.record(), ""), separator)
    # A column's name may have a line break in it.
    if (cells := _strictly(lines, separator)) and len(lines.taken) > 1:
        yield cells


def _records(lines: _Lines, separator: str, header: Header) -> Iterator[Cells]:
    while (cells := _strictly(lines, separator)) is not None or lines.taken:
        first, *others = lines.taken
        place, width, used = f"line {lines.number:,}", len(header.names), 1
        if width == 1 and not others and len(cells or ()) > 1:
            yield place, [first.rstrip("\n")]  # A lone column's commas are its text's.
        elif cells is not None and not others:
            # Two stray marks on one line would enclose the separators between them.
            plain = first.rstrip("\n").split(separator) if len(cells) < width else cells
            yield place, plain if len(plain) == width and header.fits(plain) else cells
        elif cells is not None and not _has_swallowed_rows(lines.taken, separator, header):
            used = len(lines.taken)
            yield place, cells
        elif cells is None and (broken := _lines_of_broken_row(lines, separator, header)):
            used = broken
            yield place, _UNPAIRED
        else:
            yield place, _alone(first, separator)
        lines.drop(used)


def _strictly(lines: _Lines, separator: str, skips_spaces: bool = True) -> list[str] | None:
    reader = csv.reader(
        lines.record(), delimiter=separator, skipinitialspace=skips_spaces, strict=True
    )
    try:
        return next(reader, None)
    except csv.Error:
        return None


def _alone(line: str, separator: str) -> list[str]:
    """Only quotation marks that enclose a whole cell are taken for quoting."""
    gap = re.escape(separator)
    cells = re.finditer(
        rf'(?: *+"((?:[^"]|"")*+)" *|([^{gap}]*)){gap}', line.rstrip("\n") + separator
    )
    return [
        cell[2] if cell[1] is None else cell[1].replace('""', '"')
        for cell in islice(cells, MOST_COLUMNS + 1)
    ]


def _has_swallowed_rows(taken: list[str], separator: str, header: Header) -> bool:
    """Whether what was parsed as one record is better explained as a row on each line. That takes
    two lines with a score in its place, or lines that all have a row's shape."""
    rows, width = [_alone(line, separator) for line in taken], len(header.names)
    first, *others = rows
    if header.fits(first) and any(header.fits(c) and len(c) == len(first) for c in others):
        return True
    if len(first) == width and sum(header.fits(c) and len(c) == width for c in rows) > 1:
        return True
    return (
        all(len(cells) == width and sum(bool(c.strip('"')) for c in cells) > 1 for cells in rows)
        # A program that quotes its cells also doubles the marks in them.
        and not any('""' in line for line in taken)
        # Texts are full of commas, but seldom have tabs.
        and (separator == "\t" or all(map(header.has_score_or_gap, rows)))
    )


def _lines_of_broken_row(lines: _Lines, separator: str, header: Header) -> int:
    """How many lines hold a quoted cell that was cut short, or has bare marks in it, so that no
    piece of it passes for a row. It is 0 if the first line is a row with a stray mark."""
    record, width = lines.record(), len(header.names)
    first = _alone(opening := next(record), separator)
    is_whole = len(first) >= width or header.fits(first)
    is_open = opening.count('"') % 2 and any(cell.lstrip().startswith('"') for cell in first)
    if is_whole and not is_open:
        return 0
    closing = re.compile(rf'" *(?:{re.escape(separator)}|$)')
    for count, line in enumerate(record, start=2):
        cells = _alone(line, separator)
        is_row = len(cells) == width or header.fits(cells)
        if line.count('"') % 2 and closing.search(line) and not (is_whole and is_row):
            return count
        if is_row:
            return 0 if is_whole else count - 1
    # Whatever writes CSV closes its quotes, but tab-separated files are often written with none.
    return 0 if is_whole and separator == "\t" else len(lines.taken)
