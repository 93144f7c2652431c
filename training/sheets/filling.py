"""Adds a note, or the reason that there is none, to each row of a spreadsheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.results import Result
from generation.request.tasks import ReviewRequest
from generation.text.lines import name_of
from training.data.tables.rows import ROWS_ABOVE_HEADER, column_name, is_empty
from training.data.tables.sheets import Sheet, read_sheets
from training.sheets.columns import EXPECTED, Columns, filled
from training.sheets.requests import FEWEST_CHARACTERS, lacks_unit, request_for

_ADDED = ("note", "reason", "remarks")

type Pour = Callable[[Iterable[ReviewRequest]], Iterator[Result | SommelierError]]


class FilledRow(NamedTuple):
    cells: dict[str, Any]
    """As they came, by their columns' names. A name that is empty or repeated gets a number."""
    request: ReviewRequest | None
    answer: Result | SommelierError


@dataclass(frozen=True)
class FilledTable:
    sheets: list[Sheet]
    """Those with a header, each with its new columns."""
    other_sheets: list[Sheet]
    rows: list[FilledRow]
    """Every row below a header, but for the empty ones."""
    notices: list[str]
    """What to say once, of the whole table."""


@dataclass
class _Entry:
    cells: list[Any]
    """The row in its new sheet, which is waiting for three more cells."""
    named: dict[str, Any]
    request: ReviewRequest | SommelierError


def fill(path: Path, parser: Parser, pour: Pour) -> FilledTable:
    """`pour` gets all the requests at once, so that it can write them side by side."""
    sheets, others, entries, notices = [], [], list[_Entry](), set[str]()
    for sheet in read_sheets(path, lambda cells: bool(Columns.of(cells))):
        headers = ((n, Columns.of(cells)) for n, cells in enumerate(sheet.rows[:ROWS_ABOVE_HEADER]))
        top, columns = next(((n, found) for n, found in headers if found), (0, None))
        if not columns:
            others.append(sheet)
            continue
        width = max(map(len, sheet.rows[top:]))
        header, *rows = ([*cells, *[""] * (width - len(cells))] for cells in sheet.rows[top:])
        names = _distinct([*header, *_ADDED])
        notices.add(columns.described(header))
        for cells in rows:
            if is_empty(cells):
                cells += [""] * len(_ADDED)
            elif Columns.of(cells):  # Tables that were joined end to end each bring a header.
                columns = Columns.of(cells) or columns
                cells += names[width:]
            else:
                named = dict(zip(names, cells, strict=False))
                entries.append(_Entry(cells, named, _request(cells, columns, parser)))
                notices.update(_notices(cells, columns))
        sheets.append(replace(sheet, rows=[*sheet.rows[:top], [*header, *names[width:]], *rows]))
    if not sheets:
        raise SommelierError(f"{name_of(path)} has no header row that names {EXPECTED}.")
    answers = pour(e.request for e in entries if not isinstance(e.request, SommelierError))
    return FilledTable(sheets, others, [_answered(e, answers) for e in entries], sorted(notices))


def _request(cells: list[Any], columns: Columns, parser: Parser) -> ReviewRequest | SommelierError:
    try:
        return request_for(cells, columns, parser)
    except SommelierError as error:
        return error


def _answered(entry: _Entry, answers: Iterator[Result | SommelierError]) -> FilledRow:
    if isinstance(request := entry.request, SommelierError):
        entry.cells += ["", str(request), ""]
        return FilledRow(entry.named, None, request)
    if isinstance(answer := next(answers), SommelierError):
        entry.cells += ["", str(answer), ""]
    else:
        remarks = [f"Set aside: “{text}”." for text in request.set_aside]
        remarks += [f"The grape is my guess: {request.wine.subject}."] * request.wine.is_a_guess
        entry.cells += [answer.text, "", " ".join(remarks)]
    return FilledRow(entry.named, request, answer)


def _notices(cells: Sequence[Any], columns: Columns) -> Iterator[str]:
    limits = filled(cells, columns.limits)
    if any(lacks_unit(text, columns.names[place]) for place, text in limits.items()):
        yield f"A limit with no unit counts words, or from {FEWEST_CHARACTERS} up characters."


def _distinct(header: Sequence[Any]) -> list[str]:
    names, taken = [], set[str]()
    for cell in header:
        name = str(cell or "").strip() or "column"
        numbered = (name if n == 1 else f"{name} {n}" for n in count(1))
        names.append(next(new for new in numbered if (column_name(new) or new) not in taken))
        taken.add(column_name(names[-1]) or names[-1])
    return names
