"""What a crowd's taste does to the writing."""

import random
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.artifacts.folder import ModelFolder
from generation.artifacts.taste import Taste
from generation.options import Options
from generation.request.tasks import make_request
from generation.writer.writer import Writer


def liking(*words, **more):
    return Taste(
        weights={word[:6].removesuffix("s"): 6.0 for word in words},
        intercept=-3.0,
        favourites=dict.fromkeys(words, 1 / len(words)),
        suits={
            "positive": dict.fromkeys(words, 1),
            "neutral": dict.fromkeys(words, 1),
            "negative": dict.fromkeys(words, 0),
        },
        **more,
    )


def test_the_house_model_takes_up_a_favourite_only_where_it_fits(house, tmp_path):
    folder = shutil.copytree(house.path, tmp_path / "model")
    liking("violet").save(folder)
    writer = Writer(ModelFolder(folder), Options(drafts=1))

    def mentions(subject, sentiment, **more):
        asked = [
            make_request(subject=subject, sentiment=sentiment, seed=n, **more) for n in range(8)
        ]
        return sum(bool(re.search("[Vv]iolet", f.result().text)) for f in writer.pour(asked))

    assert mentions("Syrah", "positive") >= 5
    assert mentions("Syrah", "negative") <= 1
    assert mentions("Riesling", "positive") == 0


def test_a_favourite_is_favoured_once_and_an_opening_only_at_the_start():
    taste = Taste(
        weights={"minera": 5.0, "herb": 1.0, "^ the": 2.0, "oak": -9.0}, favourites={"mineral": 1}
    )
    assert taste.leanings(" mineral") == taste.leanings(" miner") == (3.0, 3.0, 0)
    assert taste.leanings(" herbs") == (0.6, 0.6, 0.6)
    assert taste.leanings(" The") == (1.2, 0, 0)
    assert taste.leanings(" oak") == (-3.5, -3.5, -3.5)
    assert taste.leanings("oak") == (0, 0, 0)


def test_a_taste_for_length_moves_the_end_and_never_holds_back_a_full_stop():
    short, long = (Taste(weights={"#length": weight}) for weight in (-7.0, 7.0))
    assert short.leanings("").later > 0 > long.leanings("").later
    assert short.leanings(".").later > 0 == long.leanings(".").later
    assert (short.fewest_words(20), long.fewest_words(20)) == (15, 40)


@given(st.floats(0, 1), st.booleans())
def test_a_hint_is_as_rare_as_its_evidence_and_never_constant(share, is_allowed):
    taste, rng = Taste(favourites={"slate": share}), random.Random(0)
    hints = [taste.hint(lambda _: is_allowed, rng) for _ in range(400)]
    expected = min(2 * share, 0.75) * is_allowed
    assert hints.count(("slate",)) / 400 == pytest.approx(expected, abs=0.08)


def test_only_a_neutral_review_aims_lower():
    stored = Taste.model_validate_json('{"flattery": 0.5}')  # its name in older model folders
    assert [stored.aim(88, mood) for mood in ("neutral", "positive")] == [87.5, 88]


def test_a_taste_stored_with_weights_alone_holds_in_every_mood(tmp_path):
    (tmp_path / "taste.json").write_text('{"weights":{"minera":6.0},"intercept":-3.0}')
    taste = Taste.load(tmp_path).in_mood("negative")
    assert (taste.log_odds("Mineral."), taste.log_odds("Thin.")) == (3, -3)
