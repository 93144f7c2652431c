"""Learning from duels."""

import random

import pandas as pd

from generation.artifacts.folder import ModelStore
from generation.artifacts.taste import Taste
from generation.options import Options
from generation.request.feedback import Feedback, Rated
from training.gate.decision import Verdict
from training.votes.retrain import retrain
from training.votes.taste import as_rows, fit_taste, reason_to_doubt


def duels(pairs):
    """Each winner comes before its loser."""
    alike = {"subject": "Riesling", "family": "white", "score": 90, "engine": "gpt2", "weight": 1}
    return [
        Rated(text=text, votes=votes, votes_of_the_rest=votes, is_new=True, pair=number, **alike)
        for number, pair in enumerate(pairs)
        for text, votes in zip(pair, (1, -1), strict=True)
    ]


def test_a_note_is_judged_against_the_rival_that_it_met(tiny_model):
    """Plum wins more often than pear does, but only because it meets fig."""
    pairs = [("pear", "plum")] * 30 + [("plum", "fig"), ("lime", "pear")] * 60
    taste = fit_taste(as_rows(Feedback(model="", reviews=duels(pairs)), tiny_model.lexicon.scale))
    fig, plum, pear, lime = map(taste.log_odds, ["fig", "plum", "pear", "lime"])
    assert fig < plum < pear < lime


def test_duels_won_by_chance_show_no_taste(tiny_model, tiny_reviews):
    texts = [review.text for review in tiny_reviews]
    random.Random(0).shuffle(texts)
    feedback = Feedback(model="", reviews=duels(zip(texts[::2], texts[1::2], strict=True)))
    assert "chance" in reason_to_doubt(as_rows(feedback, tiny_model.lexicon.scale), Taste())


def test_a_retrain_learns_from_duels_alone(tiny_model, tiny_reviews, tmp_path, monkeypatch):
    monkeypatch.setattr("training.votes.retrain.gate", lambda *_: Verdict(True, "fine"))
    monkeypatch.setattr("training.votes.kto._STEPS", 4)
    sides = ([r.text for r in tiny_reviews if ("quince" in r.text) == won] for won in (True, False))
    model_store = ModelStore(tmp_path / "models")
    start = model_store.add(tiny_model.path, "wine").version
    feedback = Feedback(model=start, reviews=duels(zip(*sides, strict=False)))
    run = retrain(feedback, model_store, pd.DataFrame(), Options(), tmp_path, lambda *_: None)
    assert run.state == "passed" and "“quince”" in run.remark, run.remark
    assert model_store.open(run.model).manifest.metrics["steps"] == 4
