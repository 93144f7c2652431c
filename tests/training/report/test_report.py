import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape

from generation.options import Options
from training.core.curves import VALIDATION, read_curves
from training.data.presets import WINE
from training.evaluation.samples import spread_of_requests
from training.report.page import Material, page
from training.report.prices import price


@given(st.integers(1, 10**9), st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]), st.booleans())
def test_a_price_is_read_in_any_notation(cents, marks, is_whole):
    amount = cents if is_whole else cents / 100
    written = f"{amount:,.{0 if is_whole else 2}f}".translate(str.maketrans(",.", marks))
    assert {price(form.format(written)) for form in ("{}", "${}", "{} €", "CHF {}")} == {amount}


@pytest.mark.parametrize(
    ("cell", "amount"),
    [("1200.0", 1200), (12.125, 12.125), ("1,20,000", 120_000), ("12,-", 12), ("0.125", 0.125)]
    + [(cell, None) for cell in ("10-20", "N/A", "ask", None, "1.2.3")],
)
def test_odd_prices(cell, amount):
    assert price(cell) == amount


def test_the_page_has_samples_and_a_validation_curve(tiny_model, tiny_writer):
    curves = read_curves(tiny_model)
    steps, losses = zip(*curves["gpt2: Fine-tuning" + VALIDATION], strict=True)
    assert len(steps) == 10 and losses[-1] < losses[0]
    html = page(Material("wine", WINE, None, tiny_model, Options(), [], []))
    assert html.count("<h3>Training curve") == 1 and "recorded no loss" not in html
    for future in tiny_writer.pour(spread_of_requests(tiny_model.lexicon, 3, engine="markov")):
        assert escape(future.result().text) in html


def test_the_page_has_a_trace(tiny_model, tiny_writer):
    html = page(Material("wine", WINE, None, tiny_model, Options(), [], []))
    (request,) = spread_of_requests(tiny_model.lexicon, 1, seed=1)
    traced = "".join(re.findall(r'nats. Preferred:[^"]+">([^<]*)</span>', html))
    assert traced.strip() == escape(next(tiny_writer.pour([request])).result().text)
