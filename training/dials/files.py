"""Reads the files that dials are made from, and writes those that they are kept in."""

from collections.abc import Iterator
from pathlib import Path

from generation.dials.dial import as_name, as_word
from generation.dials.house import house_dials
from generation.dials.store import DialStore, StoredDial
from generation.errors import SommelierError
from generation.text.lines import name_of, read_lines
from generation.text.words import clip, tidy
from training.core.files import replacing
from training.data.cells import cell_text, plain_number, without_markup
from training.data.tables.rows import Wanted

_COLUMNS = ("text", "label")


def read_words(path: Path) -> Iterator[str]:
    """One word or phrase a line."""
    for number, line in read_lines(path):
        try:
            if word := tidy(line):
                yield as_word(word)
        except SommelierError as error:
            raise SommelierError(f"{name_of(path)}, line {number:,}: {error}") from None


def read_examples(path: Path) -> Iterator[tuple[str, bool]]:
    """From a table with the columns `text` and `label`. A row that is not one refuses the file."""
    from training.data.tables.reader import read_table

    wanted = Wanted([_COLUMNS], {"label": lambda cell: _label(cell) is not None})
    for row in read_table(path, wanted):
        text, label = (cell_text(row.cells.get(column)) for column in _COLUMNS)
        if row.fault:
            fault = f"it has {row.fault}"
        elif not row.cells.keys() >= {*_COLUMNS}:
            fault = "it needs the columns text and label"
        elif not text:
            fault = "its text is empty"
        elif (shows := _label(label)) is None:
            fault = f"its label is {f'“{clip(label, 20)}”' if label else 'empty'}, not 1 or 0"
        else:
            yield without_markup(text), shows
            continue
        raise SommelierError(f"{name_of(path)}, {row.place}: {fault}.")


def _label(cell: str | None) -> bool | None:
    text = (cell or "").strip().lower()
    known: dict[object, bool] = {1: True, 0: False, "true": True, "false": False}
    return known.get(text, known.get(plain_number(text)))


def save(store: DialStore, stored: StoredDial) -> None:
    store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(store.path_of(stored.dial.name)) as draft:
        draft.write_text(stored.model_dump_json(), encoding="utf-8")


def remove(store: DialStore, name: str) -> None:
    try:
        store.path_of(name := as_name(name)).unlink()
    except FileNotFoundError:
        if any(dial.name == name for dial in house_dials()):
            raise SommelierError(f"{name} comes with Sommelier, and cannot be removed.") from None
        raise SommelierError(f"There is no dial called {name}.") from None
