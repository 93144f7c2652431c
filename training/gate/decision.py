"""Decides whether a new model may replace the active one. Its judge never steers or picks."""

from dataclasses import dataclass, field
from typing import get_args

import pandas as pd

from generation.artifacts.folder import ModelFolder, PartName
from generation.options import Options
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation.judge import Judge
from training.evaluation.likelihood import fit_on
from training.evaluation.synthetic import read_synthetic
from training.gate.moods import MARGIN
from training.gate.retention import relative, slips
from training.gate.writing import compare_writing

_TEXTS = 96
_ENOUGH_REAL_TEXTS = 50
_MOST_EXTRA_LOSS = 0.03
_MOST_EXTRA_ERROR = 0.25
# Real sentences are less clear in mood than a model's, which costs the chain a point or two.
_WIDER_FOR_A_NEW_CHAIN = 2
# A character network misses so often that the same margin would take thousands of reviews.
_WIDER_FOR_CHARACTERS = 3


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    figures: dict[str, float] = field(default_factory=dict)


def fluency_texts(real_reviews: pd.DataFrame, model: ModelFolder) -> pd.DataFrame:
    if len(real_reviews) >= _ENOUGH_REAL_TEXTS:
        return real_reviews
    return pd.concat([real_reviews, read_synthetic(model)], ignore_index=True)


def gate(
    new: ModelFolder,
    old: ModelFolder,
    held_back: pd.DataFrame,
    progress: Progress,
    options: Options | None = None,
    seed: int = 0,
    mood_margin: float = MARGIN,
) -> Verdict:
    """Held-back rows test the new corpus, and the old model's requests test what that could do.
    The cheapest tests come first."""
    texts = fluency_texts(held_back, old).head(_TEXTS)
    if texts.empty:
        return Verdict(False, "there are no held-back rows to compare the two models on")
    progress("Gate: fluency", 0.0, "")
    before, after = (fit_on(texts, model) for model in (old, new))
    progress("Gate: fluency", 1.0, "")
    fluency = relative("loss on held-back reviews", before.loss, after.loss, _MOST_EXTRA_LOSS)
    error = relative("the attribute layer's error", before.error, after.error, _MOST_EXTRA_ERROR)
    if slipped := slips([fluency, error]):
        return Verdict(False, slipped)

    judge, writers = Judge.load(old.path), [Writer(model, options) for model in (old, new)]
    is_recounted = not new.manifest.from_votes
    margin = mood_margin * (_WIDER_FOR_A_NEW_CHAIN if is_recounted else 1)
    mood, variety, passes = compare_writing(writers, "markov", judge, seed, margin, progress)
    # A chain that is counted from a corpus meets the copy guard more often, as it should.
    if slipped := slips([mood, variety] if is_recounted else [mood, variety, passes]):
        return Verdict(False, f"the Markov sommelier's {slipped}")
    changes = compare_writing(writers, "gpt2", judge, seed, mood_margin, progress)
    if slipped := slips(changes):
        return Verdict(False, slipped)
    remarks = [str(fluency), *map(str, changes)]
    if lost := [name for name in get_args(PartName) if old.part(name) and not new.part(name)]:
        remarks.append(f"it has no {', '.join(lost)} until `train --engine` makes one")
    figures = {"mood_accuracy": changes[0].after, "gate_loss": fluency.after}
    return Verdict(True, "; ".join(remarks), figures)


def character_writer_slips(
    name: PartName, new: ModelFolder, old: ModelFolder, mood_margin: float, progress: Progress
) -> str:
    """Its loss hardly moves when a character network forgets a mood, so it has to write too. The
    guards' pass rate is left out, since a request that runs out of tries counts as a miss."""
    writers, margin = [Writer(old), Writer(new)], _WIDER_FOR_CHARACTERS * mood_margin
    mood, variety, _ = compare_writing(writers, name, Judge.load(old.path), 0, margin, progress)
    return slips([mood, variety])
