"""Learning from votes, on the tiny model."""

import random

import pandas as pd

from generation.copies import CopyFilter
from generation.folder import Shelf
from generation.lesson import Lesson, Rated
from generation.options import Options
from generation.taste import Taste
from generation.writer import Writer
from training.samples import spread_of_requests
from training.votes.retrain import retrain
from training.votes.taste import fit_taste, reason_to_doubt


def likes(text):
    return text.startswith("Aromas")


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
    shelf = Shelf(tmp_path / "models")
    start = shelf.add(tiny_model.path, "wine")

    def learn(model, liked, scratch):
        lesson = Lesson(model=model.version, reviews=rated(tiny_reviews, liked))
        return retrain(
            lesson, shelf, pd.DataFrame(), Options(), tmp_path / scratch, lambda *_: None
        )

    def share(model, engine):
        requests = spread_of_requests(model.lexicon, 60, seed=8)
        poured = Writer(model).pour(
            request.again(engine=engine, seed=request.seed) for request in requests
        )
        return sum(likes(future.result().text) for future in poured) / len(requests)

    first = learn(start, lambda review: likes(review.text), "first")
    assert first.state == "passed", first.remark
    learned = shelf.open(first.model)
    for engine in ("gpt2", "markov"):
        assert share(learned, engine) > share(start, engine) + 0.25
    assert learned.manifest.metrics["steps"] > 0
    liked = next(review.text for review in tiny_reviews if likes(review.text))
    assert CopyFilter.load(learned.path).copies(liked)

    assert "already predicts" in learn(learned, lambda review: likes(review.text), "same").remark
    second = learn(learned, lambda review: "Notes of" in review.text, "second")
    assert shelf.open(second.model).manifest.parent == start.version


def test_random_votes_are_doubted(tiny_reviews):
    def at_random(seed):
        rng = random.Random(seed)
        return table(tiny_reviews, lambda _: rng.random() < 0.2)

    assert sum(bool(reason_to_doubt(at_random(seed), Taste())) for seed in range(50)) >= 45


def test_one_persons_pattern_is_doubted(tiny_reviews):
    rows, rng = table(tiny_reviews, lambda review: likes(review.text)), random.Random(0)
    assert reason_to_doubt(rows, Taste()) is None
    alone = rows.assign(votes_of_the_rest=[float(rng.random() < 0.2) for _ in tiny_reviews])
    assert "one person" in reason_to_doubt(alone, Taste())


def test_liking_harsh_reviews_is_not_a_taste_for_harsh_words(tiny_reviews):
    rows = table(tiny_reviews, lambda review: review.sentiment == "negative")
    assert fit_taste(rows).weights == {}
    assert reason_to_doubt(rows, Taste())


def test_liking_everything_teaches_nothing(tiny_reviews):
    assert "alike" in reason_to_doubt(table(tiny_reviews, lambda _: True), Taste())
