"""A blind sheet: a model's notes shuffled among real ones, to be labelled without the key."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

import pandas as pd
from pydantic import BaseModel, ValidationError

from generation.artifacts.lexicon import Lexicon, name_forms
from generation.errors import SommelierError
from generation.request.results import Review
from generation.text.lines import read_lines
from generation.text.words import tidy
from training.core.files import replacing
from training.evaluation import measures
from training.evaluation.intervals import share
from training.evaluation.labels import FLAWS, LabelledNote, first_fault
from training.evaluation.tables import Row

Source = Literal["model", "real"]
_MODEL_NOTES_FOR_A_REAL_ONE = 4


class Entry(BaseModel):
    """A line of the key."""

    source: Source
    variety: str
    points: int
    text: str


def key_of(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.name}.key")


def shuffled(
    reviews: Sequence[Review], real: pd.DataFrame, lexicon: Lexicon, rng: random.Random
) -> list[Entry]:
    """Each real review is the nearest to one of the model's in subject and score. One that states
    a number or a name would give itself away, and is a last resort."""
    entries = [
        Entry(source="model", variety=r.variety, points=r.points, text=r.text) for r in reviews
    ]
    pool = real.sample(frac=1, random_state=rng.getrandbits(31), ignore_index=True)
    names = map(name_forms, pool["subject"], pool["origin"], strict=True)
    is_plain = pd.Series(map(lexicon.is_plain, pool["text"], names, strict=True), dtype=bool)
    unfit = 100.0 * ~is_plain
    for entry in rng.sample(entries, min(len(entries) // _MODEL_NOTES_FOR_A_REAL_ONE, len(pool))):
        distance = (pool["score"] - entry.points).abs() + 2 * (pool["subject"] != entry.variety)
        nearest = int((distance + unfit).argmin())
        unfit[nearest], row = float("inf"), pool.iloc[nearest]
        entries.append(
            Entry(source="real", variety=row["subject"], points=row["score"], text=row["text"])
        )
    return rng.sample(entries, len(entries))


def write_sheet(sheet: Path, entries: Sequence[Entry]) -> None:
    lines = (
        f"{n}\t{tidy(e.variety)}\t{e.points}\t{tidy(e.text)}" for n, e in enumerate(entries, 1)
    )
    for path, content in (key_of(sheet), (e.model_dump_json() for e in entries)), (sheet, lines):
        with replacing(path) as draft:
            draft.write_text("".join(f"{line}\n" for line in content), encoding="utf-8")


def read_labels(sheet: Path, labels: Path) -> dict[Source, list[LabelledNote]]:
    """`labels` has a line for every id: the id, `ok` or the flaws, a quote, and maybe a repair."""
    try:
        key = {str(n): Entry.model_validate_json(line) for n, line in read_lines(key_of(sheet))}
    except ValidationError:
        raise SommelierError(f"{key_of(sheet)} is damaged.") from None
    notes: dict[str, LabelledNote] = {}
    for number, line in read_lines(labels):
        name, verdict, quote, repaired = [*map(tidy, line.split("\t")), "", "", ""][:4]
        place, flaws = f"{labels}, line {number}", verdict.lower().replace(",", " ").split()
        if name not in key or name in notes or not flaws:
            wanted = "Each line needs an id from the sheet, used once, then a tab and its labels."
            raise SommelierError(f"{place}: {wanted}")
        label = {"flaws": [] if flaws == ["ok"] else flaws, "repaired": repaired or None}
        note = key[name].model_dump() | {"text": tidy(key[name].text), "quote": quote.strip('"“”')}
        try:
            notes[name] = LabelledNote.model_validate(note | label)
        except ValidationError as error:
            raise SommelierError(f"{place}: {first_fault(error)}.") from None
    if missing := [name for name in key if name not in notes]:
        raise SommelierError(f"{labels} lacks {len(missing)} of the ids, such as {missing[0]}.")
    return {s: [notes[n] for n in key if key[n].source == s] for s in get_args(Source)}


def tally(labelled: dict[Source, list[LabelledNote]]) -> list[Row]:
    figures = {source: _figures(notes) if notes else {} for source, notes in labelled.items()}
    return [
        {"measure": name, **{source: found.get(name) for source, found in figures.items()}}
        for name in figures["model"]
    ]


def _figures(notes: Sequence[LabelledNote]) -> dict[str, float]:
    rows = pd.DataFrame({"text": [note.text for note in notes]})
    return {
        "notes": len(notes),
        "has a flaw": share(note.flaws for note in notes),
        **{flaw: share(flaw in note.flaws for note in notes) for flaw in FLAWS},
        "mean words": measures.mean_words(rows),
        "uses a superlative": measures.superlatives(rows),
    }


def keep(notes: Sequence[LabelledNote], path: Path) -> None:
    """As `train --labels` reads them."""
    with replacing(path) as draft:
        draft.write_text("".join(f"{n.model_dump_json()}\n" for n in notes), encoding="utf-8")
