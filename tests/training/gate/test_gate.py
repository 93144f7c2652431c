"""How the gate tells a real loss of mood accuracy from luck, on scores like the house judge's."""

import numpy as np
import pytest

from training.gate import moods
from training.gate.moods import compare_moods

USUAL = {"negative": (83.1, 72), "neutral": (88.35, 144), "positive": (94.1, 72)}


@pytest.fixture(autouse=True)
def quick_errors(monkeypatch):
    monkeypatch.setattr(moods, "_RESAMPLES", 25)


def judged(seed, kinder=0.0, scatter=1.4):
    rng = np.random.default_rng(seed)
    return {
        mood: np.array([rng.normal(mean, 1.4, count), rng.normal(mean + kinder, scatter, count)])
        for mood, (mean, count) in USUAL.items()
    }


@pytest.mark.parametrize(
    ("change", "least", "most"),
    [
        pytest.param({}, 0, 2, id="an equal model"),
        pytest.param({"kinder": 0.8}, 26, 30, id="5.5 points lost to a drift"),
        pytest.param({"scatter": 2.6}, 28, 30, id="lost to scatter"),
        pytest.param({"kinder": 0.8, "scatter": 0.5}, 0, 2, id="a drift, but much surer"),
    ],
)
def test_rejections_in_thirty_tries(house, change, least, most):
    tries = (compare_moods(judged(seed, **change), house.lexicon.scale) for seed in range(30))
    assert least <= sum(comparison.has_slipped for comparison in tries) <= most


def test_an_unanswered_request_is_a_miss(house):
    scores = judged(0)
    scores["positive"][1] = np.nan
    comparison = compare_moods(scores, house.lexicon.scale)
    assert comparison.has_slipped and comparison.after < 2 / 3


def test_a_borderline_loss_asks_for_more_reviews(house):
    def is_clear(kinder):
        scores = {mood: np.array([s[0], s[0] + kinder]) for mood, s in judged(0).items()}
        noisy = {m: np.array([s[0], np.roll(s[1], 1)]) for m, s in scores.items()}
        return compare_moods(noisy, house.lexicon.scale).is_clear

    assert [is_clear(kinder) for kinder in (0, 0.5, 2)] == [True, False, True]
