"""Charts as images to embed. Labels come from people's tables, so none is read as markup."""

import base64
import io
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from generation.text.words import clip

_CLARET, _STRAW = "#7b1e3a", "#d9b96a"
_LOOK: dict[Any, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",  # the browser draws the letters, in any script
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _axes() -> Axes:
    return Figure(figsize=(5, 3.3), layout="constrained").subplots()


def _image(axes: Axes) -> str:
    svg = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    with warnings.catch_warnings(action="ignore"):  # about letters that only the browser has
        axes.figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


@rc_context(_LOOK)
def ranking(values: pd.Series[float], unit: str, layout: str = "{:,.0f}") -> str:
    axes = _axes()
    labels = [clip(str(label), 28) for label in values.index]
    bars = axes.barh(range(len(values)), values, tick_label=labels, color=_CLARET)
    axes.bar_label(bars, fmt=layout, padding=3, fontsize=8)
    axes.invert_yaxis()
    axes.set(xlabel=unit, xticks=[])
    axes.margins(x=0.12, y=0.01)
    axes.spines["bottom"].set_visible(False)
    return _image(axes)


@rc_context(_LOOK)
def histogram(counts: pd.Series[int], unit: str) -> str:
    axes = _axes()
    axes.bar(counts.index, counts, color=_CLARET)
    axes.set(xlabel=unit, ylabel="reviews")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _image(axes)


@rc_context(_LOOK)
def curve(training: list[tuple[int, float]], validation: list[tuple[int, float]]) -> str:
    axes = _axes()
    axes.plot(*zip(*training, strict=True), color=_CLARET, label="training")
    if validation:
        axes.plot(*zip(*validation, strict=True), "o-", color=_STRAW, label="validation")
    axes.set(xlabel="step", ylabel="loss")
    axes.legend(frameon=False)
    return _image(axes)


@rc_context(_LOOK)
def daily(series: Mapping[str, pd.Series[int]]) -> str:
    axes = _axes()
    for (label, counts), colour in zip(series.items(), (_CLARET, _STRAW), strict=True):
        axes.bar(counts.index, counts, label=label, color=colour)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    return _image(axes)
