"""Corpora: cleaned rows without duplicates, one compressed JSON Lines file each.

A row has `text`, `score`, `subject`, `origin` (a list, broad to narrow) and `author`, and keeps
the source's other columns as they came.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock

from generation.errors import SommelierError
from generation.text import fold, tidy
from training.files import replacing
from training.presets import Preset
from training.tables import read_table

LONGEST_TEXT = 2000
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

    def load(self, name: str) -> pd.DataFrame:
        if not self._path(name).exists():
            raise SommelierError(f"There is no {name} corpus yet. Run: sommelier data add FILE")
        return pd.read_json(self._path(name), lines=True, dtype=False)

    def add(self, name: str, files: Sequence[Path], preset: Preset) -> Imported:
        """All the files or, if one cannot be read, none."""
        path = self._path(name)
        skipped: Counter[str] = Counter()
        new = [read_rows(file, preset, skipped) for file in files]
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            old = [self.load(name)] if path.exists() else []
            together = pd.concat(old + new, ignore_index=True)
            rows = with_one_spelling(without_duplicates(together))
            with replacing(path) as draft:
                packing = {"method": "gzip", "compresslevel": 3}
                rows.to_json(draft, orient="records", lines=True, compression=packing)
        skipped["duplicate"] = len(together) - len(rows)
        return Imported(len(rows) - sum(map(len, old)), len(rows), +skipped)

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise SommelierError("A corpus name is up to 40 lower-case letters, digits, - or _.")
        return self.folder / f"{name}{_SUFFIX}"


def read_rows(file: Path, preset: Preset, skipped: Counter[str]) -> pd.DataFrame:
    """The usable rows of one source file. The others are counted in `skipped`, by cause."""
    table = read_table(file, required=[preset.text, preset.score, preset.subject])
    table = table.map(lambda cell: tidy(cell) or None, na_action="ignore")
    places = table.reindex(columns=preset.origin).astype("str")
    places = places.mask(places.apply(lambda names: names.str.contains(preset.vague_origin)))
    mapped = {"text": preset.text, "subject": preset.subject, "author": preset.author}
    rows = table.drop(columns=[preset.score, *mapped.values(), *preset.origin], errors="ignore")
    for name, column in mapped.items():
        rows[name] = table.reindex(columns=[column])[column].astype("str")
    scores = table[preset.score].astype("str").str.replace(",", ".")
    rows["score"] = pd.to_numeric(scores, errors="coerce")
    rows["origin"] = [
        list(dict.fromkeys(place for place in path if pd.notna(place)))
        for path in places.to_numpy()
    ]

    low, high = preset.scale.low, preset.scale.high
    faults = {
        f"no {preset.text}": ~rows["text"].str.contains(r"[^\W\d_]"),
        f"{preset.text} over {LONGEST_TEXT} characters": rows["text"].str.len() > LONGEST_TEXT,
        f"no {preset.subject}": rows["subject"].isna(),
        f"{preset.score} not a number from {low} to {high}": ~rows["score"].between(low, high),
    }
    usable = pd.Series(True, index=rows.index)
    causes: Counter[str] = Counter()
    for cause, faulty in faults.items():
        causes[cause] = int((faulty & usable).sum())
        usable &= ~faulty
    if not usable.any():
        why = "; ".join(f"{count} with {cause}" for cause, count in (+causes).items())
        raise SommelierError(f"{file} has no usable rows: {why or 'it is empty'}.")
    skipped.update(causes)
    return rows[usable].assign(score=lambda kept: kept["score"].round().astype(int))


def without_duplicates(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each text, whatever its case and punctuation, with gaps filled from its twins."""
    keys = rows["text"].map(fold).to_numpy()
    merged = rows.groupby(keys, sort=False).first()
    has_origin = rows["origin"].map(bool).to_numpy(bool)
    origins = rows["origin"][has_origin].groupby(keys[has_origin]).first()
    merged.loc[origins.index, "origin"] = origins
    return merged.reset_index(drop=True)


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


def split(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and the 1% held back. The text decides, so a row never changes sides."""
    held_back = rows["text"].map(lambda text: zlib.crc32(fold(text).encode()) % 100 == 0)
    return rows[~held_back], rows[held_back]
