"""How the gate tells a real loss of mood accuracy from luck, on scores like the house judge's."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from generation.artifacts.folder import ModelFolder
from training.evaluation.judge import Judge
from training.evaluation.likelihood import fit_on
from training.gate import writing
from training.gate.moods import MARGIN, MOST_BATCHES, compare_moods
from training.gate.writing import compare_writing

# For each mood: the judge's mean score, its requests in a batch, and the scores that obey it.
HOUSE = {
    "negative": (83.1, 36, (-np.inf, 86)),
    "neutral": (88.35, 72, (86, 90)),
    "positive": (94.1, 36, (90, np.inf)),
}
SCATTER = 1.4


def accuracy(kinder=0.0, scatter=SCATTER, unanswered=0.0):
    chances = [np.diff(norm.cdf(band, mean + kinder, scatter)) for mean, _, band in HOUSE.values()]
    return np.mean(chances) * (1 - unanswered)


def losing(points, cause):
    """The change that truly costs that many points."""
    start = SCATTER if cause == "scatter" else 0
    size = brentq(lambda x: accuracy() - accuracy(**{cause: x}) - points / 100, start, start + 3)
    return {cause: size}


def sequence(scale, seed, kinder=0.0, scatter=SCATTER, unanswered=0.0):
    """How the test ends, and after how many batches."""
    rng, scores = np.random.default_rng(seed), {}
    for mood, (mean, count, _) in HOUSE.items():
        size = count * MOST_BATCHES
        new = np.where(
            rng.random(size) < unanswered, np.nan, rng.normal(mean + kinder, scatter, size)
        )
        scores[mood] = np.array([rng.normal(mean, SCATTER, size), new])
    for batches in range(1, MOST_BATCHES + 1):
        so_far = {mood: s[:, : HOUSE[mood][1] * batches] for mood, s in scores.items()}
        if (outcome := compare_moods(so_far, scale).outcome) != "unclear":
            break
    return outcome, batches


@pytest.mark.parametrize(
    ("change", "least", "most", "batches"),
    [
        pytest.param({}, 98, 100, 7, id="an equal model"),
        pytest.param(losing(1, "kinder"), 85, 100, 13, id="one point lost"),
        pytest.param(losing(3, "kinder"), 0, 8, 15, id="three points lost to a drift"),
        pytest.param(losing(3, "scatter"), 0, 8, 15, id="three points lost to scatter"),
        pytest.param(losing(3, "unanswered"), 0, 8, 15, id="three points lost to refusals"),
        pytest.param(losing(5.5, "kinder"), 0, 0, 6, id="5.5 points lost"),
        pytest.param({"kinder": 0.8, "scatter": 0.5}, 100, 100, 3, id="a drift, but much surer"),
    ],
)
def test_passes_in_a_hundred_tries_and_their_cost(house, change, least, most, batches):
    outcomes, taken = zip(
        *(sequence(house.lexicon.scale, n, **change) for n in range(100)), strict=True
    )
    assert least <= outcomes.count("held") <= most
    assert np.mean(taken) <= batches


def test_an_unanswered_request_is_a_miss(house):
    scores = {mood: np.full((2, count), mean) for mood, (mean, count, _) in HOUSE.items()}
    scores["positive"][1] = np.nan
    comparison = compare_moods(scores, house.lexicon.scale)
    assert comparison.outcome == "slipped" and comparison.after == pytest.approx(2 / 3)


def markov_mood(old, new, margin=MARGIN):
    writers = [writing.Writer(model) for model in (old, new)]
    return compare_writing(writers, "markov", Judge.load(old.path), 0, margin, lambda *_: None)[0]


def test_a_model_that_cannot_be_told_apart_in_time_is_turned_away(tiny_model, monkeypatch):
    monkeypatch.setattr(writing, "_MARKOV_BATCH", 12)
    monkeypatch.setattr(writing, "MOST_BATCHES", 3)
    mood = markov_mood(tiny_model, tiny_model)
    assert mood.has_slipped and "over 36 requests, too close to rule out a loss of 3" in str(mood)


def test_a_subject_that_the_new_model_has_lost_is_a_miss(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_MARKOV_BATCH", 144)
    narrow = ModelFolder(shutil.copytree(tiny_model.path, tmp_path / "narrow"))
    del narrow.lexicon.subjects["Riesling"]
    mood = markov_mood(tiny_model, narrow)
    assert mood.has_slipped and mood.after < mood.before - 0.1


def test_a_score_of_zero_counts_as_a_score(tiny_model, corpus):
    rows = corpus.head(4)
    assert fit_on(rows.assign(score=0), tiny_model).error > 70
    unscored = rows.assign(score=pd.Series([0, None, None, None], dtype=object))
    assert fit_on(unscored, tiny_model).error > 70
