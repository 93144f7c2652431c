"""Has two models answer the same requests, and finds what has slipped in the second's writing."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import pandas as pd

from generation.artifacts.catalogue import SENTIMENTS
from generation.request.results import Review
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation import measures
from training.evaluation.judge import Judge
from training.evaluation.samples import spread_of_requests, write_all
from training.gate.moods import MOODS, MOST_BATCHES, compare_moods

_BATCH, _MARKOV_BATCH = 144, 720
_NAMES = {"gpt2": "GPT-2", "markov": "Markov"}
_REVIEWS_FOR_VARIETY = 144  # the share of distinct trigrams falls as a sample grows
_MOST_VARIETY_LOST = 0.1
_MOST_PASSES_LOST = 0.02
_STANDARD_ERRORS = 2.0


class Change(NamedTuple):
    """In a share, of which more is better."""

    measure: str
    before: float
    after: float
    has_slipped: bool
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.measure} went from {self.before:.0%} to {self.after:.0%}{self.remark}"


def compare_writing(
    writers: Sequence[Writer],
    engine: str,
    judge: Judge,
    seed: int,
    margin: float,
    progress: Progress,
) -> list[Change]:
    """Of the old model's writer and the new one's. Mood accuracy comes first.

    The requests are for the old model's subjects, so one that the new model has lost is a miss.
    """
    lexicon, stage = writers[0].model.lexicon, f"Gate: {_NAMES.get(engine, engine)}"
    size = _MARKOV_BATCH if engine == "markov" else _BATCH
    requests = spread_of_requests(lexicon, size * MOST_BATCHES, seed, MOODS, engine)
    asked_for, scores = np.array([request.sentiment for request in requests]), np.empty((2, 0))
    for writer in writers:
        writer.checked.clear()
    answered = 0

    def report(_stage: str, share: float, _remark: str) -> None:
        """Nobody knows how many batches it will take, so the bar slows as it fills."""
        nonlocal answered
        answered += share > 0
        progress(stage, 1 - 0.85 ** (answered / 2 / size), f"{answered:,} reviews")

    for batch in batched(requests, size, strict=True):
        written = [write_all(writer, batch, stage, report) for writer in writers]
        if not scores.size:
            before, after = (_variety(reviews[:_REVIEWS_FOR_VARIETY]) for reviews in written)
            is_duller = after < before * (1 - _MOST_VARIETY_LOST)
        scores = np.hstack([scores, [_judged(reviews, judge) for reviews in written]])
        so_far = asked_for[: scores.shape[1]]
        judged = {mood: scores[:, so_far == mood] for mood in SENTIMENTS}
        moods = compare_moods(judged, lexicon.scale, margin)
        if moods.outcome != "unclear" or is_duller:
            break
    progress(stage, 1.0, f"{answered:,} reviews")
    ran_out = moods.outcome == "unclear" and not is_duller
    remark = f" over {len(so_far):,} requests"
    if ran_out:
        remark += f", too close to rule out a loss of {100 * margin:g} points"
    has_slipped = ran_out or moods.outcome == "slipped"
    return [
        Change("estimated mood accuracy", moods.before, moods.after, has_slipped, remark),
        Change("distinct trigrams", before, after, is_duller),
        _passes(*(writer.checked for writer in writers)),
    ]


def _judged(reviews: Sequence[Review | None], judge: Judge) -> list[float]:
    scores = judge.scores([review.text if review else "" for review in reviews])
    return [score if review else math.nan for score, review in zip(scores, reviews, strict=True)]


def _variety(reviews: Sequence[Review | None]) -> float:
    texts = [review.text for review in reviews if review]
    return measures.distinct_trigrams(pd.DataFrame({"text": texts})) if texts else 0.0


def _passes(old: Counter[bool], new: Counter[bool]) -> Change:
    counts = np.array([max(1, checked.total()) for checked in (old, new)])
    before, after = shares = np.array([old[True], new[True]]) / counts
    allowed = _MOST_PASSES_LOST + _STANDARD_ERRORS * math.sqrt(sum(shares * (1 - shares) / counts))
    return Change("guards' pass rate", before, after, bool(after < before - allowed))
