"""What every format's reader gives: rows under their columns' names."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from generation.text.words import fold
from training.data.tables.limits import check_columns

ROWS_ABOVE_HEADER = 20
_LONGEST_NAME = 200
_NO_SCORE = re.compile(r"[A-Z/?\d.-]{0,3}")  # Nothing, `NR`, `N/A` or a small number.


class Row(NamedTuple):
    place: str
    """Where a person would look for it: `line 7`."""
    cells: dict[str, Any]
    fault: str | None = None
    """Why its cells cannot be told, worded to follow "a row with"."""


type Cells = tuple[str, Sequence[Any] | str]
"""A row's place, with its cells in order or else its fault."""


@dataclass(frozen=True)
class Wanted:
    """What the caller expects of a table, which tells a header from a title or a row."""

    layouts: Sequence[Collection[str]]
    """A header has all the columns of any one of these."""
    scores: Mapping[str, Callable[[str], bool]] = field(default_factory=dict)
    """The columns that may hold scores, each with a test of whether a cell is one."""

    def is_header(self, cells: Sequence[Any]) -> bool:
        check_columns(len(cells))
        names = set(map(column_name, cells))
        return any(names.issuperset(layout) for layout in self.layouts)

    def __str__(self) -> str:
        return "; or ".join(dict.fromkeys(map(", ".join, self.layouts)))


class Header:
    def __init__(self, cells: Iterable[Any], wanted: Wanted) -> None:
        self.names = column_names(tuple(cells))
        self._scores = {
            at: wanted.scores[name] for at, name in enumerate(self.names) if name in wanted.scores
        }

    def fits(self, cells: Sequence[Any]) -> bool:
        """Whether these look like one whole row: not too many, and with a score in its place."""
        if not self._scores:
            return len(cells) == len(self.names)
        return not any(cells[len(self.names) :]) and any(
            at < len(cells) and is_score(str(cells[at])) for at, is_score in self._scores.items()
        )

    def has_score_or_gap(self, cells: Sequence[str]) -> bool:
        """A line from the middle of a text has prose where the score belongs."""
        return self.fits(cells) or all(_NO_SCORE.fullmatch(cells[at]) for at in self._scores)


def rows_under(header: Header, rows: Iterable[Cells], wanted: Wanted) -> Iterator[Row]:
    for place, cells in rows:
        if isinstance(cells, str):
            yield Row(place, dict.fromkeys(header.names), cells)
        elif not header.fits(cells) and wanted.is_header(cells):
            # Tables that were joined end to end may not order their columns alike.
            header = Header(cells, wanted)
            yield Row(place, dict.fromkeys(header.names), "the header's names again")
        elif not is_empty(cells[len(header.names) :]):
            yield Row(place, dict.fromkeys(header.names), "more cells than the header")
        elif not is_empty(cells):
            named = dict.fromkeys(header.names)
            named.update(zip(header.names, cells, strict=False))
            named.pop("", None)
            yield Row(place, named)


def is_empty(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def column_name(name: object) -> str:
    return "" if name is None else fold(str(name)[:_LONGEST_NAME]).replace(" ", "_")


@lru_cache(maxsize=64)
def column_names(names: tuple[Any, ...]) -> list[str]:
    check_columns(len(names))
    folded = list(map(column_name, names))
    if twice := next((name for name in folded if name and folded.count(name) > 1), None):
        raise ValueError(f"it has two columns named {twice}. Rename or remove one")
    return folded
