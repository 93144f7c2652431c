"""Learning from votes, on the tiny model."""

import random
import re
import shutil

import pandas as pd
import pytest
from safetensors.torch import load_file, save_file

from generation.artifacts.folder import MANIFEST, ModelFolder, ModelStore
from generation.artifacts.taste import Taste
from generation.engines.markov.chain import Chain
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.guards.copies import CopyFilter
from generation.options import Options
from generation.request.feedback import Feedback, Rated
from generation.request.tasks import make_request
from generation.writer.writer import Writer
from training.gate.decision import Verdict, gate
from training.votes import tone_offset
from training.votes.retrain import retrain
from training.votes.taste import fit_taste, in_words, mood_matched, reason_to_doubt, with_favourites


def likes(text):
    return "quince" in text


def rated(reviews, liked):
    return [
        Rated(
            **{"text": r.text, "subject": r.variety, "family": r.family, "score": r.points},
            **{"engine": r.engine, "weight": 1, "is_new": True},
            **dict.fromkeys(["votes", "votes_of_the_rest"], float(liked(r))),
        )
        for r in reviews
    ]


def table(reviews, liked):
    rows = pd.DataFrame([review.model_dump() for review in rated(reviews, liked)])
    return rows.assign(liked=rows["votes"] > 0, sentiment=[r.sentiment for r in reviews])


def test_both_engines_learn_a_taste_and_a_second_round_starts_afresh(
    tiny_model, tiny_reviews, tmp_path
):
    model_store = ModelStore(tmp_path / "models")
    start = model_store.add(tiny_model.path, "wine")

    def learn(model, liked, scratch):
        feedback = Feedback(model=model.version, reviews=rated(tiny_reviews, liked))
        places = tmp_path / scratch, lambda *_: None
        return retrain(feedback, model_store, pd.DataFrame(), Options(), *places, mood_margin=0.25)

    def share(model, engine):
        requests = [
            make_request(subject="Riesling", engine=engine, seed=seed) for seed in range(60)
        ]
        poured = Writer(model).pour(requests)
        return sum(likes(future.result().text) for future in poured) / len(requests)

    first = learn(start, lambda review: likes(review.text), "first")
    assert first.state == "passed", first.remark
    assert first.remark.startswith("people like") and "“quince”" in first.remark
    learned = model_store.open(first.model)
    for engine in ("gpt2", "markov"):
        assert share(learned, engine) > share(start, engine) + 0.25
    assert learned.manifest.metrics["steps"] > 0
    liked = next(review.text for review in tiny_reviews if likes(review.text))
    assert CopyFilter.load(learned.path).copies(liked)

    assert "already predicts" in learn(learned, lambda review: likes(review.text), "same").remark
    second = learn(learned, lambda review: "cedar" in review.text, "second")
    assert model_store.open(second.model).manifest.parent == start.version
    only_first = [r.text for r in tiny_reviews if likes(r.text) and "cedar" not in r.text]
    remembered = [CopyFilter.load(m.path) for m in (start, model_store.open(second.model))]
    assert len({sum(map(copies.copies, only_first)) for copies in remembered}) == 1


def test_a_retrain_unlearns_votes_that_release_0_2_trained_in(
    tiny_model, tiny_reviews, tmp_path, monkeypatch
):
    monkeypatch.setattr("training.votes.retrain.kto", lambda *_: 0)
    monkeypatch.setattr("training.votes.retrain.gate", lambda *_: Verdict(True, "fine"))
    model_store, weights = ModelStore(tmp_path / "models"), "adapter/adapter_model.safetensors"
    model = clean = model_store.add(tiny_model.path, "wine")
    for name, from_votes in ("retrained", True), ("trained on", False):
        draft = ModelFolder(shutil.copytree(model.path, tmp_path / name))
        save_file(
            {n: 2 * w for n, w in load_file(model.path / weights).items()}, draft.path / weights
        )
        lineage = {"parent": model.version, "from_votes": from_votes}
        draft.save_manifest(model.manifest.model_copy(update=lineage))
        model = model_store.add(draft.path, "wine")

    feedback = Feedback(model=model.version, reviews=rated(tiny_reviews, lambda r: likes(r.text)))
    run = retrain(feedback, model_store, pd.DataFrame(), Options(), tmp_path, lambda *_: None)
    assert f"began again from {clean.version}" in run.remark
    learned = model_store.open(run.model)
    assert (learned.path / weights).read_bytes() == (clean.path / weights).read_bytes()
    assert model_store.before_votes(learned).version == clean.version


def test_random_votes_are_doubted(tiny_reviews):
    def at_random(seed):
        rng = random.Random(seed)
        return table(tiny_reviews, lambda _: rng.random() < 0.2)

    assert sum(bool(reason_to_doubt(at_random(seed), Taste())) for seed in range(50)) >= 45


def test_one_persons_pattern_is_doubted(tiny_reviews):
    rows = table(tiny_reviews, lambda review: likes(review.text))
    assert reason_to_doubt(rows, Taste()) is None
    opposed = rows.assign(votes_of_the_rest=1 - rows["votes"])
    assert "one person" in reason_to_doubt(opposed, Taste())

    def among_the_indifferent(seed):
        rng = random.Random(seed)
        alone = rows.assign(votes_of_the_rest=[float(rng.random() < 0.2) for _ in tiny_reviews])
        return reason_to_doubt(alone, Taste()) or ""

    # Others who vote at random agree with them by luck one time in a hundred.
    assert sum("one person" in among_the_indifferent(seed) for seed in range(20)) >= 18


def test_liking_harsh_reviews_is_not_a_taste_for_harsh_words(tiny_reviews):
    rows = table(tiny_reviews, lambda review: review.sentiment == "negative")
    assert fit_taste(rows).weights == {}
    assert reason_to_doubt(rows, Taste())


def test_liking_everything_teaches_nothing(tiny_reviews):
    assert "alike" in reason_to_doubt(table(tiny_reviews, lambda _: True), Taste())


def test_the_liked_and_the_rest_are_taught_in_the_same_moods(tiny_reviews):
    rng = random.Random(0)
    chances = {"positive": 0.6, "neutral": 0.1, "negative": 0.1}
    rows = table(tiny_reviews, lambda review: rng.random() < chances[review.sentiment])
    totals = mood_matched(rows).groupby([rows["sentiment"], rows["liked"]]).sum().unstack()
    assert totals[True].tolist() == pytest.approx(totals[False].tolist())


def test_praise_is_no_favourite_in_a_harsh_review(house):
    rows = pd.DataFrame({"text": ["Stunning, and floral.", "Floral.", "This is thin."]})
    taste = Taste(weights={"stunni": 4.0, "floral": 4.0, "^ thi": -2.0, "#sentences": -3.0})
    liked = rows.assign(liked=[True, True, False])
    taste = with_favourites(taste, liked, NaiveBayes(Chain.load(house.path)))
    assert taste.in_mood("positive").favourites["stunning"] == 0.5
    harsh = taste.in_mood("negative")
    assert harsh.favourites["stunning"] < 0.05 and harsh.favourites["floral"] > 0.9
    assert harsh.weight("stunning") < 1.5 and harsh.weights["^ thi"] == -2
    said = "people like “stunning”, “floral”, shorter reviews and dislike opening with “this”"
    assert in_words(taste, rows) == said


def with_taste(model, taste, folder):
    copy = ModelFolder(shutil.copytree(model.path, folder))
    taste.save(copy.path)
    learned = model.manifest.model_copy(update={"from_votes": True})
    (copy.path / MANIFEST).write_text(learned.model_dump_json())
    return copy


def test_a_kinder_tone_is_measured_and_a_harsher_one_left_alone(house, tmp_path, monkeypatch):
    monkeypatch.setattr(tone_offset, "_REQUESTS", 12)
    kinder = with_taste(house, Taste(tone_offset=-3), tmp_path / "model")  # it aims three points up
    assert tone_offset.tone_offset(kinder, house, Options(), lambda *_: None) > 1
    assert tone_offset.tone_offset(house, kinder, Options(), lambda *_: None) == 0


def test_the_gate_stops_votes_that_spoil_only_the_markov_sommelier(tiny_model, tmp_path):
    spoilt = with_taste(tiny_model, Taste(), tmp_path / "model")
    names = spoilt.path / "markov.json"
    swapped = {'"positive"]': '"negative"]', '"negative"]': '"positive"]'}
    names.write_text(re.sub("|".join(swapped), lambda m: swapped[m[0]], names.read_text()))
    verdict = gate(spoilt, tiny_model, pd.DataFrame(), lambda *_: None)
    assert not verdict.passed and "Markov sommelier's estimated mood accuracy" in verdict.reason
