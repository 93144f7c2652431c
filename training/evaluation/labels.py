"""Labelled notes: a model's own writing, each note with its flaws and maybe a repair."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self, get_args

import pandas as pd
from pydantic import BaseModel, ValidationError, model_validator

from generation.errors import SommelierError
from training.data.tables.reader import read_table
from training.data.tables.rows import Wanted

Flaw = Literal["sense", "contra", "wine", "repeat", "dangling"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)


class LabelledNote(BaseModel):
    variety: str
    points: int
    text: str
    flaws: list[Flaw]
    quote: str | None = None
    """From where it first goes wrong."""
    repaired: str | None = None

    @model_validator(mode="after")
    def _a_flaw_is_quoted(self) -> Self:
        if not self.text.strip():
            raise ValueError("the note is empty")
        if not self.flaws:
            self.quote = self.repaired = None
        elif not (self.quote and self.quote.strip() and self.quote in self.text):
            raise ValueError("a flawed note needs an exact quote from its text")
        return self


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])


def read_labelled(paths: Sequence[Path]) -> pd.DataFrame:
    """From JSON Lines, as rows of `subject`, `score`, `text`, `flaws`, `quote` and `repaired`."""
    notes = []
    for path in paths:
        for row in read_table(path, Wanted([("variety", "points", "text", "flaws")])):
            try:
                notes.append(LabelledNote.model_validate(row.cells).model_dump())
            except ValidationError as error:
                raise SommelierError(f"{path}, {row.place}: {first_fault(error)}.") from None
    rows = pd.DataFrame(notes, columns=list(LabelledNote.model_fields))
    return rows.rename(columns={"variety": "subject", "points": "score"})
