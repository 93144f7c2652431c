"""The library, with the house model."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from bot.cli.traces import trace_picture
from sommelier import Sommelier, SommelierError

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def examples():
    names = {}
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    return names


@pytest.fixture(scope="module")
def sommelier(examples):
    return examples["sommelier"]


def test_the_manuals_examples_do_what_it_says(examples, sommelier):
    assert sommelier.dials["smoky"].shows_in(examples["review"].text)
    trace = examples["trace"]
    assert "".join(word.text for word in trace.words).strip() == trace.review.text
    assert examples["furthest"].shift > 0.5
    assert "more floral, since the strength is 0" in trace.unsteered.set_aside


def test_a_traces_picture_lists_the_word_that_moved_furthest(examples):
    console = Console(record=True, width=120)
    console.print(trace_picture(examples["trace"], "title", "footer"))
    word = examples["furthest"]
    assert re.search(
        rf"\n{word.text.strip()} +× .*{word.preferred[0][1]:.0%}", console.export_text()
    )


def test_rows_with_different_dials_share_a_batch_and_each_obeys_its_own(sommelier):
    sommelier.add_dial("garage", words=["gearbox", "carburettor", "motor oil"])
    typed = ["chablis more garage", "merlot more earthy and spicy", "syrah less fruity"]
    requests = [sommelier.parse(f"{words} under 30 words") for words in typed]
    reviews = list(sommelier.pour_many(requests, seed=1))
    for request, review in zip(requests, reviews, strict=True):
        assert review.engine == "gpt2" and not review.set_aside
        assert all(setting.is_met_by(review.text) for setting in request.dials)
    assert not any(sommelier.dials["garage"].shows_in(review.text) for review in reviews[1:])


def test_the_markov_sommelier_obeys_every_house_dial_both_ways(sommelier):
    for name, dial in Sommelier().dials.items():
        more, less = sommelier.pour_many(
            [f"merlot neutral markov {way} {name}" for way in ("more", "less")], seed=1
        )
        assert dial.shows_in(more.text) and not dial.shows_in(less.text), name


def test_at_strength_0_a_dial_does_nothing(sommelier):
    plain = sommelier.pour("merlot markov", seed=4)
    turned = sommelier.pour("merlot markov more floral, less fruity", seed=4, strength=0)
    assert turned.text == plain.text and len(turned.set_aside) == 2


def test_a_dial_that_the_request_rules_out_is_set_aside(sommelier):
    sommelier.add_dial("pines", words=["pine"])
    review = sommelier.pour("merlot markov more pines, without pine", seed=1)
    assert "pine" not in review.text and review.set_aside[0].startswith("more pines")


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.pour("merlot", strength=3.5),
        lambda s: s.pour("merlot", strength=float("nan")),
        lambda s: s.pour("merlot", seed=-1),
        lambda s: s.trace("what is cava?"),
        lambda s: s.score("  "),
        lambda s: s.add_dial("woods"),
        lambda s: s.add_dial("../woods", words=["pine"]),
        lambda s: s.remove_dial("oaky"),
        lambda s: Sommelier("no-such-model"),
    ],
)
def test_bad_input_is_a_sommelier_error(sommelier, call):
    with pytest.raises(SommelierError):
        call(sommelier)


def test_importing_it_brings_in_no_bot_and_no_torch():
    check = "import sommelier, sys; sys.exit(bool({'bot', 'sqlalchemy', 'torch'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=True)
