"""Corpora: cleaned rows without duplicates, one compressed JSON Lines file each.

A row has `text`, `score`, `subject`, `origin` (a list, broad to narrow) and `author`, and keeps
the source's other columns as they came. What it lacks is left out. Beside the file is its preset.
"""

import gzip
import hashlib
import json
import re
import sqlite3
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from generation.errors import SommelierError
from generation.text.words import fold
from generation.wine.corpus import DEFAULT_CORPUS
from training.core.files import replacing
from training.data.excerpts import as_taught
from training.data.importing import Import, on_the_scale
from training.data.presets import WINE, Preset, stored

_SUFFIX = ".jsonl.gz"


@dataclass(frozen=True)
class Imported:
    added: int
    total: int
    skipped: Counter[str]


class Corpora:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return sorted(path.name.removesuffix(_SUFFIX) for path in self.folder.glob(f"*{_SUFFIX}"))

    def size(self, name: str) -> int:
        return sum(1 for _ in self._lines(name))

    def preset(self, name: str) -> Preset:
        """The one that its rows were last added with."""
        path = self._preset_path(name)
        return stored(path.read_bytes()) if path.exists() else WINE

    def load(self, name: str) -> pd.DataFrame:
        if not self._path(name).exists():
            flag = "" if name == DEFAULT_CORPUS else f" --corpus {name}"
            raise SommelierError(
                f"There is no {name} corpus yet. Run: sommelier data add FILE{flag}"
            )
        rows, preset = pd.DataFrame(map(json.loads, self._lines(name))), self.preset(name)
        rows = rows.reindex(columns=rows.columns.union(["author", "origin"], sort=False))
        rows["origin"] = [path if isinstance(path, list) else [] for path in rows["origin"]]
        return with_one_spelling(on_the_scale(rows, preset))

    def add(self, name: str, files: Sequence[Path], preset: Preset | None) -> Imported:
        """All the files or, if one cannot be read, none. With no preset, it is the corpus's own,
        or for a new corpus the one that fits the files."""
        path = self._path(name)
        known = self.preset(name) if path.exists() or name == DEFAULT_CORPUS else None
        source = Import(files, preset or known)
        if known and (known.scale, known.ranked) != (source.preset.scale, source.preset.ranked):
            raise SommelierError(
                f"The {name} corpus has another scale of scores. Choose a new name."
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")), replacing(path) as draft:
            old = self.size(name)
            new = (row for rows in source.rows() for row in rows.to_dict("records"))
            offered, total = _write_merged(chain(map(json.loads, self._lines(name)), new), draft)
            with replacing(self._preset_path(name)) as preset_draft:
                preset_draft.write_text(source.preset.model_dump_json(indent=2), encoding="utf-8")
        return Imported(total - old, total, source.skipped + Counter(duplicate=offered - total))

    def _lines(self, name: str) -> Iterator[bytes]:
        if self._path(name).exists():
            with gzip.open(self._path(name)) as lines:
                yield from filter(bytes.strip, lines)

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise SommelierError("A corpus name is up to 40 lower-case letters, digits, - or _.")
        return self.folder / f"{name}{_SUFFIX}"

    def _preset_path(self, name: str) -> Path:
        return self._path(name).with_name(f"{name}.preset.json")


def _write_merged(rows: Iterable[dict[Any, Any]], path: Path) -> tuple[int, int]:
    """One row for each text, whatever its case and punctuation, with gaps filled from its twins.
    They meet on disk, which keeps memory flat. Returns how many came and how many stay."""

    def keyed(row: dict[str, Any]) -> tuple[bytes, str]:
        known = {
            name: value for name, value in row.items() if value == value and value not in (None, [])
        }
        return hashlib.sha256(fold(row["text"]).encode()).digest()[:12], json.dumps(known)

    with (
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
        closing(sqlite3.connect(Path(scratch, "rows"))) as table,
        gzip.open(path, "wt", compresslevel=3) as file,
    ):
        table.execute("CREATE TABLE rows (key BLOB UNIQUE, row TEXT)")
        merging = "ON CONFLICT DO UPDATE SET row = json_patch(excluded.row, row)"
        offered = table.executemany(f"INSERT INTO rows VALUES (?, ?) {merging}", map(keyed, rows))
        file.writelines(
            f"{row}\n" for (row,) in table.execute("SELECT row FROM rows ORDER BY rowid")
        )
        return offered.rowcount, table.execute("SELECT count(*) FROM rows").fetchone()[0]


def with_one_spelling(rows: pd.DataFrame, preferred: Iterable[str] = ()) -> pd.DataFrame:
    """`merlot` and `Merlot` become the preferred one, or else the commoner."""
    chosen = {fold(name): name for name in preferred}

    def spellings(names: pd.Series) -> dict[str, str]:
        return {name: chosen.setdefault(fold(name), name) for name in names.value_counts().index}

    places = spellings(rows["origin"].explode())
    return rows.assign(
        subject=rows["subject"].map(spellings(rows["subject"])),
        author=rows["author"].map(spellings(rows["author"])),
        origin=rows["origin"].map(lambda path: [places[name] for name in path]),
    )


def split(rows: pd.DataFrame, percent: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and those held back. The text decides, so a row never changes sides."""
    held_back = rows["text"].map(lambda text: zlib.crc32(fold(text).encode()) % 100 < percent)
    return rows[~held_back.astype(bool)], rows[held_back.astype(bool)]


def train_and_validation(rows: pd.DataFrame, preset: Preset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A corpus as training sees it, and what it holds back."""
    return split(as_taught(rows, preset))
