"""Synthetic reviews: a model's own writing, which stands in for a corpus that cannot be shared."""

from collections.abc import Iterable

import pandas as pd

from generation.artifacts.folder import ModelFolder
from generation.options import Options
from generation.request.results import Review
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation.samples import spread_of_requests, write_all

SYNTHETIC_REVIEWS = "starters.jsonl"


def write_synthetic(model: ModelFolder, count: int, progress: Progress) -> None:
    requests = spread_of_requests(model.lexicon, count, seed=1)
    reviews = write_all(Writer(model, Options(drafts=1)), requests, "Synthetic reviews", progress)
    _rows(reviews).to_json(model.path / SYNTHETIC_REVIEWS, orient="records", lines=True)


def read_synthetic(model: ModelFolder) -> pd.DataFrame:
    """As corpus rows. A model that was trained from nothing but a corpus has none."""
    if not (model.path / SYNTHETIC_REVIEWS).exists():
        return pd.DataFrame()
    rows = pd.read_json(model.path / SYNTHETIC_REVIEWS, lines=True, dtype=False)
    return _as_corpus(rows, model)


def markov_synthetic(model: ModelFolder, count: int) -> pd.DataFrame:
    """As corpus rows, written on the spot by the one engine that is quick enough."""
    requests = spread_of_requests(model.lexicon, count, seed=1, engine="markov")
    return _as_corpus(_rows(write_all(Writer(model), requests, "", lambda *_: None)), model)


def _rows(reviews: Iterable[Review | None]) -> pd.DataFrame:
    rows = [(r.text, r.variety, r.points, "model") for r in reviews if r]
    return pd.DataFrame(rows, columns=["text", "subject", "score", "written_by"])


def _as_corpus(rows: pd.DataFrame, model: ModelFolder) -> pd.DataFrame:
    return rows.assign(
        family=rows["subject"].map(lambda subject: model.lexicon.subjects[subject].family),
        origin=rows["subject"].map(lambda _: ()),
        author=None,
    )
