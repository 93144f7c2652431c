"""Opens a source file, and finds out which columns it has."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from pathlib import Path

from generation.errors import SommelierError
from generation.text.lines import LONGEST_LINE, name_of, read_lines
from training.data.cells import cell_text
from training.data.presets import Preset
from training.data.tables.reader import read_table
from training.data.tables.rows import Row, Wanted

_ROWS_THAT_SHOW_THE_COLUMNS = 2000
_TEXTS = ("description", "tasting_note", "tasting_notes", "note", "notes", "text", "review")
_GRAPES = ("variety", "grape", "grapes", "varietal", "grape_variety")
_SCORES = ("points", "score", "rating", "stars")


@dataclass(frozen=True)
class Source:
    name: str
    columns: set[str]
    filled: set[str]
    """The columns that hold something in the first rows."""
    rows: Iterator[Row]

    def as_unscored(self, preset: Preset) -> Preset | None:
        """The preset with this file's names for the text and the grape, if it has no scores."""
        text = next((name for name in (preset.text, *_TEXTS) if name in self.columns), None)
        if not text or not self.filled.isdisjoint((preset.score, *_SCORES)):
            return None
        grape = next((name for name in (preset.subject, *_GRAPES) if name in self.columns), None)
        return preset.model_copy(update={"text": text, "subject": grape})


def opened(file: Path, wanted: Wanted, unscored: Preset | None = None) -> Source:
    """With `unscored`, a table of notes alone will do, or a `.txt` file with one on each line.
    They are tried last, since a title such as `Tasting notes` would pass for their header."""
    if not unscored:
        return _source(file, read_table(file, wanted))
    if not file.is_file():  # A pipe can be read only once.
        layouts = [*wanted.layouts, [unscored.text]]
        return _source(file, read_table(file, replace(wanted, layouts=layouts)))
    try:
        return opened(file, wanted)
    except SommelierError:
        texts = (unscored.text, *_TEXTS)
        for columns in ([texts, _GRAPES], [texts]):
            with suppress(SommelierError):
                if (source := opened(file, Wanted([*product(*columns)]))).as_unscored(unscored):
                    return source
                break
        else:
            if file.suffix.lower() == ".txt":
                lines = read_lines(file)
                return _source(file, (Row(f"line {n:,}", {unscored.text: t}) for n, t in lines))
        raise


def _source(file: Path, rows: Iterator[Row]) -> Source:
    top, columns, filled, size = [], set[str](), set[str](), 0
    # In JSON, a row has only the columns for which it has a value.
    for row in islice(rows, _ROWS_THAT_SHOW_THE_COLUMNS):
        top.append(row)
        columns.update(row.cells)
        filled.update(c for c, value in row.cells.items() if c not in filled and cell_text(value))
        if (size := size + len(str(row.cells))) > 2 * LONGEST_LINE:
            break
    if not top:
        raise SommelierError(f"{name_of(file)} has no usable rows: it is empty.")
    return Source(name_of(file), columns, filled, chain(top, rows))
