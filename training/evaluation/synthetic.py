"""Starter reviews: a model's own writing, which stands in for a corpus that cannot be shared."""

import pandas as pd

from generation.artifacts.folder import ModelFolder
from generation.options import Options
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation.samples import spread_of_requests, write_all

SYNTHETIC_REVIEWS = "starters.jsonl"


def write_synthetic(model: ModelFolder, count: int, progress: Progress) -> None:
    requests = spread_of_requests(model.lexicon, count, seed=1)
    reviews = write_all(Writer(model, Options(drafts=1)), requests, "Starter reviews", progress)
    rows = [
        {"text": r.text, "subject": r.variety, "score": r.points, "written_by": "model"}
        for r in reviews
        if r
    ]
    pd.DataFrame(rows).to_json(model.path / SYNTHETIC_REVIEWS, orient="records", lines=True)


def read_synthetic(model: ModelFolder) -> pd.DataFrame:
    """As corpus rows. A model that was trained from nothing but a corpus has none."""
    if not (model.path / SYNTHETIC_REVIEWS).exists():
        return pd.DataFrame()
    rows = pd.read_json(model.path / SYNTHETIC_REVIEWS, lines=True, dtype=False)
    return rows.assign(
        family=rows["subject"].map(lambda subject: model.lexicon.subjects[subject].family),
        origin=rows["subject"].map(lambda _: ()),
        author=None,
    )
