"""From source files to usable rows, by a preset. The others are counted by cause."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

from generation.errors import SommelierError
from training.data.cells import cell_text, plain_number, without_markup, written_score
from training.data.excerpts import as_taught
from training.data.frames import as_frame
from training.data.labelling import Labeller
from training.data.presets import WINE, Preset
from training.data.sources import Source, opened
from training.data.tables.rows import Row, Wanted

if TYPE_CHECKING:
    import pandas as pd

type Review = dict[str, Any]
"""A corpus's row. A column that the source has, but left empty, holds None."""

GUESSED = {"score": "score_is_guessed", "subject": "subject_is_guessed"}
"""The columns that mark what a labeller gave."""

type _Read = tuple[str, Review | str]
"""A row's place, with the row or else the cause for which it is unusable."""

_ROLES = ("text", "score", "subject", "author", "origin")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_LABELLED_AT_ONCE = 4096


class _UnusableError(Exception):
    """Its message is the cause, worded to follow "a row with"."""


class Import:
    def __init__(
        self, files: Sequence[Path], presets: Sequence[Preset], labeller: Labeller | None = None
    ) -> None:
        """The first of the presets that fits a file's columns is used. With a labeller, a file of
        tasting notes needs no scores."""
        self.guessed: Counter[str] = Counter()
        """How many rows got their `score`, and their `subject`, from the labeller."""
        self.skipped: Counter[str] = Counter()
        self.first_skipped: dict[str, str] = {}
        """For each cause, where to find a row that had it."""
        wanted = Wanted(
            [p.required for p in presets] + [[p.join, *p.keep] for p in presets if p.join],
            {p.score: partial(_is_score, p) for p in reversed(presets)},
        )
        wine = next((p for p in presets if labeller and _is_labelled_like_wine(p)), None)
        self._sources = [opened(file, wanted, wine) for file in files]
        fitting = [p for s in self._sources for p in presets if s.columns >= set(p.required)]
        fitting += [wine for s in self._sources if wine and s.as_unscored(wine)]
        if not (preset := presets[0] if len(presets) == 1 else next(iter(fitting), None)):
            raise SommelierError(
                "No preset fits those columns. Map them in bot.toml, under [corpora]."
            )
        self.preset, self._labeller = preset, labeller if preset is wine else None
        self._joined = self._read_second_table() if preset.join else None

    def rows(self) -> Iterator[Review]:
        """Once only."""
        for source in self._sources:
            causes, firsts, kept = Counter[str](), dict[str, str](), 0
            for place, review in self._read(source):
                if isinstance(review, str):
                    causes[review] += 1
                    firsts.setdefault(review, place)
                else:
                    yield review
                    kept += 1
            if not kept:
                why = (f"{n:,} with {c} ({firsts[c]})" for c, n in causes.items())
                raise SommelierError(f"{source.name} has no usable rows: {'; '.join(why)}.")
            self.skipped += causes
            for cause, place in firsts.items():
                self.first_skipped.setdefault(cause, f"{place} of {source.name}")

    def _read(self, source: Source) -> Iterator[_Read]:
        unscored = source.as_unscored(self.preset) if self._labeller else None
        preset = unscored or self.preset
        own = [] if preset.join else preset.keep
        _require([*([] if unscored else preset.required), *preset.named_columns, *own], source)
        rows = (self._tried(row, preset, is_scored=not unscored) for row in source.rows)
        return self._labelled(rows) if unscored else rows

    def _tried(self, row: Row, preset: Preset, is_scored: bool) -> _Read:
        try:
            return row.place, self._review(row, preset, is_scored)
        except _UnusableError as error:
            return row.place, str(error)

    def _labelled(self, rows: Iterator[_Read]) -> Iterator[_Read]:
        assert self._labeller
        for some in batched(rows, _LABELLED_AT_ONCE, strict=False):
            labels = iter(self._labeller([r["text"] for _, r in some if isinstance(r, dict)]))
            for place, review in some:
                if isinstance(review, str):
                    yield place, review
                elif label := next(labels):
                    guesses = {role: v for role, v in label._asdict().items() if not review[role]}
                    self.guessed.update(list(guesses))
                    yield place, review | guesses | {GUESSED[role]: True for role in guesses}
                else:
                    yield place, "no score, and a text that is no tasting note"

    def _read_second_table(self) -> dict[str | None, bool]:
        """For each of its keys, whether that is to be kept. Its files leave the sources."""
        preset, key = self.preset, str(self.preset.join)
        seconds = [source for source in self._sources if preset.text not in source.columns]
        self._sources = [source for source in self._sources if preset.text in source.columns]
        if not (seconds and self._sources):
            raise SommelierError(f"Give the texts and the table that {key} joins them to.")
        joined: dict[str | None, bool] = {}
        for source in seconds:
            _require([key, *preset.keep], source)
            for row in source.rows:
                if name := cell_text(row.cells.get(key)):
                    joined[name] = joined.get(name) or self._is_kept(row.cells)
        return joined

    def _is_kept(self, cells: dict[str, Any]) -> bool:
        return all(
            _any_of(*words).search(cell_text(cells.get(column)) or "")
            for column, words in self.preset.keep.items()
        )

    def _review(self, row: Row, preset: Preset, is_scored: bool) -> Review:
        """In a file that is not scored, the score and the subject may be None."""
        if row.fault:
            raise _UnusableError(row.fault)
        used = (preset.text, preset.score, preset.subject, preset.author)
        for column in filter(None, (*used, *preset.origin)):
            if isinstance(row.cells.get(column), dict | list):
                raise _UnusableError(f"{column} not plain UTF-8 text")
        cells = {column: cell_text(value) for column, value in row.cells.items()}

        text = without_markup(cells.get(preset.text) or "")
        if not any(map(str.isalpha, text)):
            raise _UnusableError(f"no {preset.text}")
        subject = cells.get(preset.subject) if preset.subject else is_scored and preset.noun
        if is_scored and not subject:
            raise _UnusableError(f"no {preset.subject}")
        if (score := self._read_score(cells.get(preset.score) or "")) is None and is_scored:
            span = "" if preset.ranked else f" from {preset.scale.low} to {preset.scale.high}"
            raise _UnusableError(f"{preset.score} not a number{span}")
        self._apply_filters(cells, text, score)

        review: Review = {
            f"source_{column}" if column in _ROLES else column: value
            for column, value in cells.items()
            if column not in used
        }
        review |= {"text": text, "subject": subject, "score": score}
        if preset.author in cells:
            review["author"] = cells[preset.author]
        if places := [cells[column] for column in preset.origin if column in cells]:
            named = (place for place in places if place and not preset.vague_origin.search(place))
            review["origin"] = list(dict.fromkeys(named)) or None
        return review

    def _apply_filters(self, cells: dict[str, str | None], text: str, score: float | None) -> None:
        preset, joined = self.preset, self._joined
        kept = self._is_kept(cells) if joined is None else joined.get(cells.get(str(preset.join)))
        if kept is None:
            raise _UnusableError(f"{preset.join} not in the other table")
        if not kept:
            raise _UnusableError(f"other {' or '.join(preset.keep)}")
        if preset.scores and score not in preset.scores:
            raise _UnusableError(f"other {preset.score}")
        if len(text) < preset.shortest:
            raise _UnusableError(f"{preset.text} under {preset.shortest} characters")
        if len(text) > preset.longest:
            raise _UnusableError(f"{preset.text} over {preset.longest} characters")

    def _read_score(self, text: str) -> float | None:
        preset = self.preset
        if preset.ranked and _THOUSANDS.fullmatch(text):
            raise SommelierError(
                f"{preset.score} has {text}, whose comma may mark thousands or decimals. "
                "Save the numbers with no thousands separator, and with a decimal point."
            )
        return _score(preset, text)


def read_rows(file: Path, preset: Preset) -> pd.DataFrame:
    """One file by itself, as training would see it."""
    alone = preset.model_copy(update={"join": None, "keep": {}}) if preset.join else preset
    return as_taught(as_frame(Import([file], [alone]).rows(), preset), preset)


def _is_labelled_like_wine(preset: Preset) -> bool:
    """The critic knows no other subject and no other scale."""
    on_its_scale = (preset.scale.low, preset.scale.high) == (WINE.scale.low, WINE.scale.high)
    return preset.domain == WINE.domain and on_its_scale and not (preset.ranked or preset.scores)


def _score(preset: Preset, text: str) -> float | None:
    if preset.ranked:
        return plain_number(text)
    score = written_score(text, preset.scale)
    return int(score) if score is not None and score.is_integer() else score


def _is_score(preset: Preset, cell: str) -> bool:
    return _score(preset, cell_text(cell) or "") is not None


def _require(columns: Sequence[str], source: Source) -> None:
    if missing := [column for column in dict.fromkeys(columns) if column not in source.columns]:
        raise SommelierError(f"{source.name} lacks the columns {', '.join(missing)}.")


@cache
def _any_of(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)", re.IGNORECASE)
