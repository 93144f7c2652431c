"""Wald's sequential test of whether a new model keeps to the mood asked for as often as the old.

Both answer the same requests, a batch at a time. The test ends once the counts favour, by 20 to 1,
either a loss of the whole margin or a harmless loss of a third of it. Misses are counted as they
are, so it assumes nothing about what causes them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from generation.artifacts.catalogue import Scale, Sentiment
from training.evaluation.judge import obeys

MOODS: Sequence[Sentiment] = ("negative", "neutral", "positive", "neutral")
"""Neutral has two edges to miss by, and so most of the misses."""
MARGIN = 0.03
MOST_BATCHES = 24
_HARMLESS_SHARE = 1 / 3
_DECISIVE = math.log(20)
_UNSEEN_DISAGREEMENTS = 1.0  # for each mood, or a short run of agreement would look like certainty

type Scores = NDArray[np.float64]
"""[2, requests]: the judge's, of the old model's reviews and the new one's. NaN for no review."""


@dataclass(frozen=True)
class Comparison:
    before: float
    after: float
    outcome: Literal["held", "slipped", "unclear"]


def compare_moods(
    judged: Mapping[Sentiment, Scores], scale: Scale, margin: float = MARGIN
) -> Comparison:
    """Each mood counts alike."""
    hits = [obeys(scores, mood, scale).astype(float) for mood, scores in judged.items()]
    before, after = np.mean([pairs.mean(1) for pairs in hits], 0)
    variance = (
        sum((np.var(old - new) + _UNSEEN_DISAGREEMENTS / len(old)) / len(old) for old, new in hits)
        / len(hits) ** 2
    )
    harmless = _HARMLESS_SHARE * margin
    # The log of the likelihood ratio, for a normal estimate of the loss.
    evidence = (before - after - (margin + harmless) / 2) * (margin - harmless) / variance
    if abs(evidence) < _DECISIVE:
        return Comparison(before, after, "unclear")
    return Comparison(before, after, "slipped" if evidence > 0 else "held")
