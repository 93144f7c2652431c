"""Has two models answer the same requests, and finds what has slipped in the second's writing."""

import math
from collections import Counter
from collections.abc import Sequence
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
from training.gate.moods import MOODS, compare_moods

_REQUESTS: dict[str, int] = {"gpt2": 144, "markov": 720}
_NAMES = {"gpt2": "GPT-2", "markov": "Markov"}
_LOOKS = ("", ", a second look")
_REVIEWS_FOR_VARIETY = 144  # the share of distinct trigrams falls as a sample grows
_MOST_VARIETY_LOST = 0.1
_MOST_PASSES_LOST = 0.02
_STANDARD_ERRORS = 2.0


class Change(NamedTuple):
    measure: str
    before: float
    after: float
    has_slipped: bool

    def __str__(self) -> str:
        return f"{self.measure} went from {self.before:.0%} to {self.after:.0%}"


def compare_writing(
    writers: Sequence[Writer], engine: str, judge: Judge, seed: int, progress: Progress
) -> list[Change]:
    """Of the old model's writer and the new one's. Mood accuracy comes first."""
    written: list[list[Review | None]] = [[], []]
    for writer in writers:
        writer.checked.clear()
    for number, look in enumerate(_LOOKS):
        for writer, reviews, age in zip(writers, written, ("old", "new"), strict=True):
            requests = spread_of_requests(
                writer.model.lexicon, _REQUESTS[engine], seed + number, MOODS, engine
            )
            stage = f"Gate: the {age} {_NAMES[engine]}{look}"
            reviews += write_all(writer, requests, stage, progress)
        scores = np.array([_judged(reviews, judge) for reviews in written])
        asked_for = np.array([request.sentiment for request in requests] * (number + 1))
        moods = compare_moods(
            {mood: scores[:, asked_for == mood] for mood in SENTIMENTS},
            writers[0].model.lexicon.scale,
        )
        if moods.is_clear:
            break
    before, after = (_variety(reviews[:_REVIEWS_FOR_VARIETY]) for reviews in written)
    return [
        Change("estimated mood accuracy", moods.before, moods.after, moods.has_slipped),
        Change("distinct trigrams", before, after, after < before * (1 - _MOST_VARIETY_LOST)),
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
