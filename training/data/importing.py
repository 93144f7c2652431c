"""From source files to usable rows, by a preset. The others are counted by cause."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from generation.errors import SommelierError
from generation.text.words import tidy
from training.data.excerpts import as_taught
from training.data.presets import PRESETS, Preset, recognised
from training.data.tables import read_table

_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"
_TAG = re.compile(r"</?(?:a|b|br|div|i|img|input|p|span)\b[^<>]{0,2000}>", re.IGNORECASE)


class Import:
    def __init__(self, files: Sequence[Path], preset: Preset | None) -> None:
        """With no preset, the first that fits a file's columns is used."""
        self.skipped: Counter[str] = Counter()
        self._files, choices = [], [preset] if preset else list(PRESETS.values())
        wanted = [p.required for p in choices] + [[p.join, *p.keep] for p in choices if p.join]
        for file in files:
            tables = read_table(file, wanted)
            if (first := next(tables, None)) is None:
                raise SommelierError(f"{file} has no usable rows: it is empty.")
            self._files.append((file, first, tables))
        fitting = (recognised(first.columns) for _, first, _ in self._files)
        if not (preset := preset or next(filter(None, fitting), None)):
            raise SommelierError(
                "No preset fits those columns. Map them in bot.toml, under [corpora]."
            )
        self.preset = preset

    def rows(self) -> Iterator[pd.DataFrame]:
        """Once only."""
        preset, joined = self.preset, self._joined()
        for file, first, others in self._files:
            needed = [*preset.required, *preset.insists_on, *([] if preset.join else preset.keep)]
            _require(needed, file, first)
            causes, kept = Counter[str](), 0
            for table in chain([first], others):
                rows = _usable(table, preset, joined, causes)
                kept += len(rows)
                yield rows
            if not kept:
                why = "; ".join(f"{count} with {cause}" for cause, count in (+causes).items())
                raise SommelierError(f"{file} has no usable rows: {why or 'it is empty'}.")
            self.skipped += causes

    def _joined(self) -> dict[str, bool] | None:
        """For each key of the second table, whether it is to be kept. Takes that table's files."""
        preset = self.preset
        if not preset.join:
            return None
        seconds = [entry for entry in self._files if preset.text not in entry[1]]
        self._files = [entry for entry in self._files if preset.text in entry[1]]
        if not (seconds and self._files):
            raise SommelierError(f"Give the texts and the table that {preset.join} joins them to.")
        joined: dict[str, bool] = {}
        for file, first, others in seconds:
            _require([preset.join, *preset.keep], file, first)
            for table in chain([first], others):
                joined.update(
                    zip(_column(table, preset.join), _is_kept(table, preset), strict=True)
                )
        return joined


def read_rows(file: Path, preset: Preset) -> pd.DataFrame:
    """One file by itself, as training would see it."""
    alone = preset.model_copy(update={"join": None, "keep": {}}) if preset.join else preset
    rows = pd.concat(Import([file], alone).rows(), ignore_index=True)
    return as_taught(on_the_scale(rows, preset), preset)


def on_the_scale(rows: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    if not preset.ranked:
        return rows
    steps = np.ceil(rows["score"].rank(pct=True) * (preset.scale.high - preset.scale.low + 1))
    return rows.assign(score=steps.astype(int) + preset.scale.low - 1)


def _require(columns: Sequence[str], file: Path, table: pd.DataFrame) -> None:
    if missing := [column for column in dict.fromkeys(columns) if column not in table]:
        raise SommelierError(f"{file} lacks the columns {', '.join(missing)}.")


def _column(table: pd.DataFrame, name: str | None) -> pd.Series[str]:
    return table.reindex(columns=[name]).iloc[:, 0].astype("str")


def _is_kept(table: pd.DataFrame, preset: Preset) -> pd.Series[bool]:
    kept = pd.Series(True, table.index)
    for column, words in preset.keep.items():
        any_word = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)", re.IGNORECASE)
        kept &= _column(table, column).fillna("").map(any_word.search).notna()
    return kept


def _usable(
    table: pd.DataFrame, preset: Preset, joined: dict[str, bool] | None, causes: Counter[str]
) -> pd.DataFrame:
    rows = _mapped(table, preset)
    low, high, length = preset.scale.low, preset.scale.high, rows["text"].str.len()
    faults = {
        f"no {preset.text}": ~rows["text"].fillna("").map(lambda text: any(map(str.isalpha, text))),
        f"no {preset.subject}": rows["subject"].isna(),
        f"{preset.score} not a number": ~rows["score"].abs().lt(float("inf")) & preset.ranked,
        f"{preset.score} not a number from {low} to {high}": ~rows["score"].between(low, high)
        & (not preset.ranked),
    }
    kept = (
        _is_kept(table, preset) if joined is None else _column(table, preset.join).map(joined.get)
    )
    faults[f"{preset.join} not in the other table"] = kept.isna()
    faults[f"other {' or '.join(preset.keep)}"] = kept.eq(False)
    faults[f"other {preset.score}"] = ~rows["score"].isin(preset.scores) & bool(preset.scores)
    faults[f"{preset.text} under {preset.shortest} characters"] = length < preset.shortest
    faults[f"{preset.text} over {preset.longest} characters"] = length > preset.longest
    usable = pd.Series(True, index=rows.index)
    for cause, faulty in faults.items():
        causes[cause] += int((faulty & usable).sum())
        usable &= ~faulty
    rows = rows[usable]
    return rows if preset.ranked else rows.assign(score=rows["score"].round().astype(int))


def _mapped(table: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    used = [preset.text, preset.score, preset.subject, preset.author]
    scores = _column(table, preset.score)
    if preset.ranked and (unclear := scores[scores.str.fullmatch(_THOUSANDS)]).size:
        raise SommelierError(
            f"{preset.score} has {unclear.iloc[0]}, whose comma may mark thousands or decimals. "
            "Save the numbers with no thousands separator, and with a decimal point."
        )
    vague = preset.vague_origin
    origins = [
        list(dict.fromkeys(place for place in path if pd.notna(place) and not vague.search(place)))
        for path in table.reindex(columns=preset.origin).to_numpy()
    ]
    return table.drop(columns=list(filter(None, used)), errors="ignore").assign(
        text=_column(table, preset.text).map(_without_markup, na_action="ignore").astype("str"),
        subject=_column(table, preset.subject) if preset.subject else preset.noun,
        author=_column(table, preset.author),
        score=pd.to_numeric(scores.str.replace(",", "."), errors="coerce"),
        origin=pd.Series(origins, table.index, object),
    )


def _without_markup(text: str) -> str:
    return tidy(html.unescape(_TAG.sub(" ", text))) if "<" in text or "&" in text else text
