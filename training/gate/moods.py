"""Compares how well two models keep to the mood asked for, on the same requests.

Misses are too rare for a count of them to show a loss of a few points. What costs mood accuracy is
nearly always a drift in tone, and every review is evidence of that. So the loss is estimated twice:
by counting, and from the drift.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from generation.artifacts.catalogue import SENTIMENTS, Scale, Sentiment
from training.evaluation.judge import obeys

MOODS: Sequence[Sentiment] = ("negative", "neutral", "positive", "neutral")
"""Neutral has two edges to miss by, and so most of the misses."""
_MOST_LOST = 0.02
_RESAMPLES = 200
_SURE = 2.0  # standard errors

type Scores = NDArray[np.float64]
"""[2, requests]: the judge's, of the old model's reviews and the new one's. NaN for no review."""


@dataclass(frozen=True)
class Comparison:
    before: float
    after: float
    has_slipped: bool
    is_clear: bool = True
    """If not, more reviews might say otherwise."""


def compare_moods(judged: dict[Sentiment, Scores], scale: Scale) -> Comparison:
    rng = np.random.default_rng(0)
    counted, drifted = estimates = _accuracies(judged, scale)
    resampled = [
        _accuracies({mood: rng.choice(s, s.shape[1], axis=1) for mood, s in judged.items()}, scale)
        for _ in range(_RESAMPLES)
    ]
    lost, errors = -np.diff(estimates)[:, 0], np.diff(resampled).std(0)[:, 0]
    if lost[0] > _MOST_LOST + _SURE * errors[0]:
        return Comparison(counted[0], counted[1], has_slipped=True)
    # A drift does no harm in a model that is also so much surer that it misses no more often.
    has_slipped = bool(lost[0] > 0 and lost[1] > _MOST_LOST + errors[1])
    doubts = (lost[0] > _MOST_LOST + errors[0], 0 < lost[1] - _MOST_LOST < _SURE * errors[1])
    before, after = drifted if has_slipped else counted
    return Comparison(before, after, has_slipped, is_clear=not any(doubts))


def _accuracies(judged: dict[Sentiment, Scores], scale: Scale) -> NDArray[np.float64]:
    """[by count and by drift, old and new], with each mood counting alike."""
    found = []
    for mood in SENTIMENTS:
        scores = np.ma.masked_invalid(judged[mood])
        centres = scores.mean(1, keepdims=True)
        # Both models' scatter, laid around each one's centre.
        pooled = centres + (scores - centres).ravel()
        found.append([obeys(s.filled(np.nan), mood, scale).mean(1) for s in (scores, pooled)])
    return np.asarray(np.mean(found, 0))
