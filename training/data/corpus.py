"""Corpora: cleaned rows without duplicates, one compressed JSON Lines file each.

A row has `text`, `score`, `subject`, `origin` (a list, broad to narrow) and `author`, and keeps
the source's other columns as they came. What it lacks is left out. Beside the file is its preset.
"""

import gzip
import json
import re
import shutil
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from generation.errors import SommelierError
from generation.text.words import fold
from generation.wine.corpus import DEFAULT_CORPUS
from training.core.files import replacing
from training.data.excerpts import as_taught, is_taught
from training.data.frames import as_frame
from training.data.importing import GUESSED, Import, Review
from training.data.labelling import Labeller
from training.data.merging import Merge
from training.data.presets import PRESETS, WINE, Preset, reserved_for, stored

if TYPE_CHECKING:
    import pandas as pd

_ROWS, _PRESET = ".jsonl.gz", ".preset.json"
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


@dataclass(frozen=True)
class Imported:
    """`added`, `corrected` and `skipped` add up to the rows of the files."""

    added: int
    corrected: int
    skipped: Counter[str]
    first_skipped: dict[str, str]
    too_short: int
    """Of those added, how many have too few words for training."""
    total: int
    guessed: Counter[str]
    """How many of the files' rows a model gave a `score`, and a `subject`."""


class Corpora:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        names = (path.name.removesuffix(_ROWS) for path in self.folder.glob(f"*{_ROWS}"))
        return sorted(filter(_NAME.fullmatch, names))

    def size(self, name: str) -> int:
        """This reads every row, so it also finds damage."""
        return sum(1 for _ in self._rows(name))

    def faults(self) -> list[str]:
        """A line for each damaged corpus, with the file and the remedy."""
        found = []
        for name in self.names():
            try:
                self.size(name)
            except SommelierError as error:
                found.append(str(error))
        return found

    def preset(self, name: str) -> Preset:
        """The one that its rows were last added with. The first release had only wine's."""
        path = self._path(name, _PRESET)
        try:
            return stored(path.read_bytes()) if path.exists() else WINE
        except ValueError:
            raise _damaged(f"{path} is damaged", name) from None

    def load(self, name: str) -> pd.DataFrame:
        if not self._path(name).exists():
            raise SommelierError(f"There is no {name} corpus yet. Run: {_adding_to(name)}")
        return with_one_spelling(as_frame(self._rows(name), self.preset(name)))

    def add(
        self,
        name: str,
        files: Sequence[Path],
        preset: Preset | None,
        replace: bool = False,
        labeller: Labeller | None = None,
    ) -> Imported:
        """All the files or, if one cannot be read, none. With no preset, it is the corpus's own,
        or for a new corpus the one that fits the files. `replace` drops the rows that it had."""
        path = self._path(name)
        source = Import(
            files, [preset] if preset else self._likely_presets(name, replace), labeller
        )
        preset = source.preset
        with self._changing(), closing(Merge(partial(is_taught, preset=preset))) as merge:
            grows = path.exists() and not replace
            known = self.preset(name) if grows else PRESETS.get(reserved_for(name) or "", preset)
            if (known.scale, known.ranked) != (preset.scale, preset.ranked):
                raise SommelierError(
                    f"The {name} corpus has another scale of scores. Choose a new name."
                )
            merge.offer(source.rows())
            with replacing(self._path(name, _PRESET)) as preset_draft, replacing(path) as draft:
                _write_rows(merge.onto(self._rows(name) if grows else []), draft)
                preset_draft.write_text(preset.model_dump_json(indent=2), encoding="utf-8")
        skipped = source.skipped + merge.skipped
        return Imported(
            merge.added,
            merge.corrected,
            skipped,
            source.first_skipped,
            merge.too_short,
            merge.total,
            source.guessed,
        )

    def remove(self, name: str) -> None:
        if not self._path(name).exists():
            raise SommelierError(f"There is no {name} corpus. To see them: sommelier data list")
        with self._changing():
            for suffix in (_ROWS, _PRESET):
                self._path(name, suffix).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Clears what a killed import left, unless another is at work or the folder is not ours."""
        if self.folder.exists():
            with suppress(OSError), self._lock().acquire(blocking=False):
                self._clear_leftovers()

    def _likely_presets(self, name: str, replace: bool) -> list[Preset]:
        fresh = [PRESETS[own]] if (own := reserved_for(name)) else list(PRESETS.values())
        if not self._path(name).exists():
            return fresh
        try:
            return [self.preset(name), *(fresh if replace else [])]
        except SommelierError:
            if replace:
                return fresh
            raise

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock():
                self._clear_leftovers()
                yield
        except (OSError, sqlite3.Error) as error:
            place = self.folder if isinstance(error, OSError) else "the temporary folder (TMPDIR)"
            raise SommelierError(
                f"Cannot write in {place}: {getattr(error, 'strerror', None) or error}. "
                "Check its free space and permissions, and try again."
            ) from None

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "corpora.lock")

    def _clear_leftovers(self) -> None:
        for draft in self.folder.glob(f"*{_PRESET}.draft"):
            # Rows are put in place just before their preset, so a kill may come between the two.
            if draft.with_name(draft.name.replace(_PRESET, _ROWS)).exists():
                draft.unlink()
            else:
                draft.replace(draft.with_suffix(""))
        for draft in self.folder.glob(f"*{_ROWS}.draft"):
            draft.unlink()
        for scratch in self.folder.glob("tmp????????/rows"):  # Release 0.2 merged rows in these.
            shutil.rmtree(scratch.parent)

    def _rows(self, name: str) -> Iterator[Review]:
        path, preset, row = self._path(name), self.preset(name), None
        try:
            with gzip.open(path) as lines:
                for row in map(json.loads, filter(bytes.strip, lines)):
                    if not isinstance(row["text"], str) or not isinstance(row["subject"], str):
                        raise TypeError
                    if not (preset.ranked or preset.scale.low <= row["score"] <= preset.scale.high):
                        fault = f"{self._path(name, _PRESET)} is missing, or does not fit {path}"
                        raise _damaged(fault, name)
                    yield row
            if row is None:
                raise EOFError
        except EOFError, gzip.BadGzipFile, zlib.error, ValueError, KeyError, TypeError:
            raise _damaged(f"{path} is damaged", name) from None
        except OSError as error:
            raise _damaged(f"{path} cannot be read: {error.strerror}", name) from None

    def _path(self, name: str, suffix: str = _ROWS) -> Path:
        if not _NAME.fullmatch(name):
            raise SommelierError("A corpus name is up to 40 lower-case letters, digits, - or _.")
        return self.folder / f"{name}{suffix}"


def _write_rows(rows: Iterable[str], path: Path) -> None:
    """Not through `gzip.open`, which prints a traceback of its own after a failed write."""
    packer = zlib.compressobj(level=3, wbits=_GZIP_FORMAT)
    with path.open("wb") as file:
        file.writelines(packer.compress(f"{row}\n".encode()) for row in rows)
        file.write(packer.flush())


def _adding_to(name: str) -> str:
    return "sommelier data add FILE" + ("" if name == DEFAULT_CORPUS else f" --corpus {name}")


def _damaged(fault: str, name: str) -> SommelierError:
    return SommelierError(
        f"{fault}. Restore it from a backup, or run: {_adding_to(name)} --replace"
    )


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


def with_real_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """For judging a critic, which would score well on the points that a critic guessed."""
    return rows[rows[mark].isna()] if (mark := GUESSED["score"]) in rows else rows


def split(rows: pd.DataFrame, percent: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and those held back. The text decides, so a row never changes sides."""
    held_back = rows["text"].map(lambda text: zlib.crc32(fold(text).encode()) % 100 < percent)
    return rows[~held_back.astype(bool)], rows[held_back.astype(bool)]


def train_and_validation(rows: pd.DataFrame, preset: Preset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A corpus as training sees it, and what it holds back."""
    return split(as_taught(rows, preset))
