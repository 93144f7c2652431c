import random
import re
from collections import Counter
from functools import reduce

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from generation.engines.markov.chain import Chain, Group
from generation.engines.markov.language import join, start_markers, tokens
from generation.guards.abuse import is_abusive
from generation.options import Options
from generation.request.tasks import make_request
from generation.text.words import tidy, words
from generation.writer.writer import Writer
from tests.support.cellar import MOODS, RED, WHITE

NICE, NASTY = Group("a", "red", "positive"), Group("a", "red", "negative")


def pour(writer, **fields):
    return next(writer.pour([make_request(engine="markov", **fields)])).result()


def test_words_follow_in_proportion_to_their_counts(tmp_path):
    said = (
        [(NICE, "very ripe plum")] * 3 + [(NICE, "just ripe fig")] * 2 + [(NASTY, "very ripe mud")]
    )
    Chain.count((group, start_markers(0) + text.split()) for group, text in said).save(tmp_path)
    chain, rng = Chain.load(tmp_path), random.Random(0)
    context = reduce(chain.extend, [*start_markers(0), "very", "ripe"], 0)

    def shares(condition, order):
        drawn = (chain.table(condition).draw(context, order, 1, rng) for _ in range(3000))
        return {chain.words[number]: count / 3000 for number, count in Counter(drawn).items()}

    assert shares(NICE, 1) == pytest.approx({"plum": 0.6, "fig": 0.4}, abs=0.03)
    assert shares(NICE, 2) == {"plum": 1}
    assert shares(Group(), 3) == pytest.approx({"plum": 0.75, "mud": 0.25}, abs=0.03)
    assert chain.table(NASTY).draw(context, 3, 2, rng) is None


def test_prose_survives_the_round_trip():
    prose = ["Ripe, full-bodied and dark—it's fine; drink now.", "Why wait?"]
    assert join("", [token for sentence in prose for token in tokens(sentence)]) == " ".join(prose)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_every_order_keeps_to_the_wine_and_the_mood(tiny_model, order):
    writer = Writer(tiny_model, Options(markov_order=order))
    said = Counter()
    for seed in range(20):
        said.update(words(pour(writer, subject="Riesling", sentiment="negative", seed=seed).text))

    def uses(listed):
        return sum(said[word] for word in listed.split())

    assert uses(WHITE) > 5 * uses(RED)
    assert uses(MOODS[80, 83]) > 5 * uses(MOODS[92, 100])
    assert not said["gewürztraminer"]


@pytest.fixture(scope="module")
def house_writer(house):
    return Writer(house)


@given(opening=st.text(max_size=60).map(tidy), seed=st.integers(0, 2**31))
def test_any_opening_is_continued_to_a_full_stop(house_writer, opening, seed):
    assume(not is_abusive(opening))
    text = pour(house_writer, opening=opening, seed=seed).text
    assert text.startswith(opening)
    written = text.removeprefix(opening)
    assert re.search(r"[^\W\d_][.!?]$", written)
    assert not re.search(r"\s[,.;:!?]|\s\s|[,.;:!?][^ ]|[.!?] [a-z]", written)


@pytest.mark.parametrize(
    "opening", ["Ripe,", "Ripe and dark:", "It is good.", "Ripe —", "A zorblax", "Like (", "Tar &"]
)
def test_punctuation_is_never_doubled_after_an_opening(house_writer, opening):
    for seed in range(20):
        text = pour(house_writer, opening=opening, seed=seed).text
        assert not re.search(r"[,.;:—(&] ?[,.;:—]", text), text


def test_requested_words_appear_even_if_never_seen(house_writer):
    for seed in range(10):
        text = pour(house_writer, keywords=("pepper", "moon dust"), seed=seed).text.lower()
        assert "pepper" in text and "moon dust" in text
