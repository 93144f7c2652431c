"""Tests that a new model can still do what the old one could.

Held-back rows cannot show that: they come from the new corpus, which may be all of one mood. So
both models are also measured on the old one's own writing, one mood at a time.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from generation.artifacts.catalogue import SENTIMENTS, Scale
from generation.artifacts.folder import ModelFolder
from training.evaluation.synthetic import markov_synthetic, read_synthetic
from training.gate.writing import Change

_PROBES_FOR_A_MOOD = 150
_MOST_EXTRA_POINTS = 0.03  # of the scale's range


class Error(NamedTuple):
    """A measure on which lower is better."""

    measure: str
    before: float
    after: float
    allowed: float
    """The most that it may rise by."""

    @property
    def has_slipped(self) -> bool:
        return not self.after <= self.before + self.allowed  # NaN slips too

    def __str__(self) -> str:
        return f"{self.measure} went from {self.before:.2f} to {self.after:.2f}"


def relative(measure: str, before: float, after: float, share: float) -> Error:
    return Error(measure, before, after, share * before)


def slips(errors: Iterable[Error | Change]) -> str:
    """In words. Empty if there are none."""
    return "; ".join(str(error) for error in errors if error.has_slipped)


def probes(model: ModelFolder) -> dict[str, pd.DataFrame]:
    """Reviews that the model wrote, as corpus rows, by the name of what they test."""
    rows = read_synthetic(model)
    if rows.empty:
        rows = markov_synthetic(model, _PROBES_FOR_A_MOOD * len(SENTIMENTS))
    return {
        f"the old model's {mood} reviews": group.head(_PROBES_FOR_A_MOOD)
        for mood, group in rows.groupby(rows["score"].map(model.lexicon.scale.sentiment))
    }


type Scorer = Callable[[list[str]], ArrayLike]


def scoring_errors(
    old: Scorer, new: Scorer, samples: dict[str, pd.DataFrame], scale: Scale
) -> list[Error]:
    """For anything that guesses a text's score."""

    def error(scorer: Scorer, rows: pd.DataFrame) -> float:
        return float(abs(rows["score"].to_numpy() - scorer(list(rows["text"]))).mean())

    allowed = _MOST_EXTRA_POINTS * (scale.high - scale.low)
    return [
        Error(f"the error on {name}", error(old, rows), error(new, rows), allowed)
        for name, rows in samples.items()
    ]
