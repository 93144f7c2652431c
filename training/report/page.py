"""What the report shows. Where something is missing, it says which command supplies it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader

from generation.artifacts.catalogue import SENTIMENTS
from generation.artifacts.folder import ModelFolder
from generation.dials.trace import Trace
from generation.engines.registry import ENGINES
from generation.options import Options
from generation.request.results import Review
from generation.text.words import FUNCTION_WORDS, words
from generation.writer.writer import Writer
from training.core.curves import VALIDATION, read_curves
from training.data.corpus import train_and_validation
from training.data.presets import Preset
from training.evaluation.samples import spread_of_requests
from training.report import charts
from training.report.prices import price

_MOST = 15
_FEWEST_DAYS = 14
_MARKS = (b"\n<title>Sommelier: ", b"default-src 'none'; img-src data:")


class Material(NamedTuple):
    corpus: str
    preset: Preset
    rows: pd.DataFrame | None
    model: ModelFolder | None
    options: Options
    ablation: list[dict[str, Any]]
    votes: list[tuple[int, int, int]]
    """Days since 1970, votes up, and votes down."""


class Panel(NamedTuple):
    title: str
    image: str = ""
    table: pd.DataFrame | None = None
    note: str = ""
    reviews: Sequence[Review] = ()
    trace: Trace | None = None


def page(material: Material) -> str:
    sections = {
        "The corpus": list(_corpus(material)),
        "The model": list(_model(material)),
        "What it writes": list(_writing(material.model, material.options))
        if material.model
        else [],
        "The votes": [_votes(material.votes)],
    }
    templates = Environment(loader=PackageLoader("training.report", "."), autoescape=True)
    return templates.get_template("page.html").render(sections=sections, **material._asdict())


def is_report(path: Path) -> bool:
    """Whether `page` wrote this file, in this release or an earlier one."""
    with path.open("rb") as file:
        start = file.read(500)
    return start.startswith(b"<!doctype html>") and all(mark in start for mark in _MARKS)


def _corpus(material: Material) -> Iterator[Panel]:
    rows, preset = material.rows, material.preset
    if rows is None:
        yield Panel("No reviews yet", note="To see them here, run: sommelier data fetch")
        return
    scores = rows["score"].value_counts()
    yield Panel(f"Scores ({preset.score})", charts.histogram(scores, "score"))
    for role, column in {"subject": preset.subject, "author": preset.author}.items():
        if column and rows[role].notna().any():
            commonest = rows[role].value_counts().head(_MOST).astype(float)
            yield Panel(
                f"Reviews by {column.replace('_', ' ')}", charts.ranking(commonest, "reviews")
            )

    if preset.origin and "price" in rows:
        broadest = rows[preset.origin[0]] if preset.origin[0] in rows else rows["origin"].str[0]
        prices = rows["price"].map(price).astype(float).groupby(broadest)
        medians = prices.median()[prices.count().nlargest(_MOST).index].dropna()
        if len(medians):
            chart = charts.ranking(medians.sort_values(ascending=False), "median price")
            yield Panel(f"Prices by {preset.origin[0]}", chart)

    said = Counter(w for text in rows["text"] for w in set(words(text)) if w not in FUNCTION_WORDS)
    frequent = pd.Series(dict(said.most_common(_MOST)), dtype=float) / len(rows)
    yield Panel("Frequent words", charts.ranking(frequent, "of reviews", "{:.0%}"))
    columns = rows.drop(columns=["origin", "author"])
    if preset.author:
        columns[preset.author] = rows["author"]
    missing = columns.isna().mean().loc[lambda share: share > 0].nlargest(_MOST)
    if missing.empty:
        yield Panel("Missing values", note="None.")
    else:
        yield Panel("Missing values", charts.ranking(missing, "of rows", "{:.1%}"))


def _model(material: Material) -> Iterator[Panel]:
    if not (model := material.model):
        yield Panel("No model yet", note=f"Run: sommelier train --corpus {material.corpus}")
        return
    held_back = (
        pd.DataFrame()
        if material.rows is None
        else train_and_validation(material.rows, material.preset)[1]
    )
    if model.part("critic") and len(held_back):
        note = f"Real bands (rows) against its own, on {len(held_back):,} held-back reviews."
        yield Panel("The critic's confusion matrix", table=_confusion(model, held_back), note=note)
    if material.ablation:
        table = pd.DataFrame(material.ablation).set_index("variant").round(2)
        yield Panel("Ablation", table=table, note="Moods obeyed, with parts switched off.")
    else:
        yield Panel("Ablation", note=f"To measure it, run: sommelier evaluate {model.version}")
    for name, points in (curves := read_curves(model)).items():
        if not name.endswith(VALIDATION):
            validation = curves.get(name + VALIDATION, [])
            note = "" if validation else "This run recorded no loss on held-back rows."
            yield Panel(f"Training curve, {name}", charts.curve(points, validation), note=note)


def _writing(model: ModelFolder, options: Options) -> Iterator[Panel]:
    writer = Writer(model, options)
    for engine in ("gpt2", "markov"):
        requests = spread_of_requests(model.lexicon, len(SENTIMENTS), engine=engine)
        reviews = [future.result() for future in writer.pour(requests) if not future.exception()]
        notices = {review.notice for review in reviews if review.notice}
        note = " ".join(notices) if reviews else "No draft was good enough to pour."
        yield Panel(f"Samples from {ENGINES[engine].title}", reviews=reviews, note=note)
    (request,) = spread_of_requests(model.lexicon, 1, seed=1)
    # One after the other, since rows that share a batch share their rounding.
    twins = [request.model_copy(update=change) for change in ({"trace": True}, {"strength": 0.0})]
    steered, unsteered = (next(writer.pour([twin])) for twin in twins)
    if not (steered.exception() or unsteered.exception()) and steered.result().trace:
        yield Panel(
            "What steering changed",
            trace=Trace(review=steered.result(), unsteered=unsteered.result()),
            note="Steering made green words likelier, and red ones less so. "
            "Point at a word to see what the unsteered model preferred there.",
        )


def _confusion(model: ModelFolder, rows: pd.DataFrame) -> pd.DataFrame:
    from generation.engines.critic.critic import Critic

    critic = Critic.of(model, "critic")
    guessed = [verdict.band for verdict in critic.judge(list(rows["text"]))]
    counts = pd.crosstab(rows["score"].map(critic.band).to_numpy(), pd.Series(guessed))
    bands = list(critic.about.bands)
    return counts.reindex(index=bands, columns=bands, fill_value=0)


def _votes(votes: list[tuple[int, int, int]]) -> Panel:
    if not votes:
        return Panel("Votes over time", note="Nobody has voted yet.")
    days = pd.DataFrame(votes, columns=["day", "up", "down"])
    days = days.set_index(pd.to_datetime(days["day"], unit="D"))
    first = min(days.index[0], days.index[-1] - pd.Timedelta(days=_FEWEST_DAYS))
    days = days.reindex(pd.date_range(first, days.index[-1]), fill_value=0)
    note = "In every corpus, by the day that the review was asked for."
    return Panel(
        "Votes over time", charts.daily({"up": days["up"], "down": -days["down"]}), note=note
    )
