import json

import numpy as np
import pytest
from typer.testing import CliRunner

from bot.cli import app
from generation.errors import SommelierError
from training.evaluation.intervals import mean, proportion
from training.evaluation.own_requests import read_requests


def test_intervals_hold_the_truth_nineteen_times_in_twenty():
    assert proportion(0, 20).interval == pytest.approx((0, 0.161), abs=1e-3)
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        lengths = rng.integers(10, 80, 30)
        low, high = mean(rng.normal(2.5, 0.4, 30) * lengths, lengths).interval
        held += low < 2.5 < high
    assert 365 <= held <= 392


def test_evaluate_measures_ones_own_requests_with_intervals(home, tmp_path):
    (file := tmp_path / "mine.txt").write_text("riesling awful\n\n/sommelier red negative\n")
    done = CliRunner().invoke(app, ["evaluate", "--from", str(file), "--no-ablation", "--json"])
    rows = {row["measure"]: row for row in map(json.loads, done.stdout.splitlines())}
    assert rows["positive obeyed"]["gpt2"] is None
    for name in ("negative obeyed", "answered", "mean words"):
        low, high = rows[name]["gpt2_interval"]
        assert low <= rows[name]["gpt2"] <= high and low < high
        assert name in done.stderr


@pytest.mark.parametrize(
    ("lines", "reason"),
    [("riesling\npoem riesling", "line 2: Only reviews"), ("\n", "no requests")],
)
def test_a_bad_list_is_refused(tiny_model, tmp_path, lines, reason):
    (tmp_path / "mine.txt").write_text(lines)
    with pytest.raises(SommelierError, match=reason):
        read_requests(tmp_path / "mine.txt", tiny_model.lexicon)
