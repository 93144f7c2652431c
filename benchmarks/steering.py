"""What the shortcuts cost in quality: how far PPLM moves a review by itself, and how fluently.

    python -m benchmarks.steering

There is no score in the header and no picking. To fit in minutes, the published settings run
batched over the 40 likeliest tokens, with low-precision products; the other shortcuts are off.
"""

import math
from dataclasses import replace
from typing import Annotated

import pandas as pd
import typer

from bot.cli.shared import ProgressBars, print_rows
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.options import NO_SHORTCUTS, PUBLISHED_SENTIMENT, Options
from generation.writer.writer import Writer
from training.evaluation.judge import Judge
from training.evaluation.likelihood import loss_on
from training.evaluation.samples import spread_of_requests, write_all


def main(pairs: Annotated[int, typer.Option(min=2)] = 8) -> None:
    model = ModelFolder(HOUSE)
    requests = [
        request.model_copy(update={"sentiment": mood})
        for request in spread_of_requests(model.lexicon, pairs, seed=4)
        for mood in ("positive", "negative")
    ]
    served = Options(score_in_header=False, drafts=1)
    exact = replace(NO_SHORTCUTS, tokens=40, low_precision=True)
    variants = {
        "unsteered": replace(served, steering=None),
        "fast path": served,
        "published settings": replace(served, steering=PUBLISHED_SENTIMENT, shortcuts=exact),
    }
    table: list[dict[str, str | float]] = []
    for name, options in variants.items():
        reviews = write_all(Writer(model, options), requests, name, ProgressBars())
        rows = pd.DataFrame([review.model_dump() for review in reviews if review])
        rows = rows.assign(subject=rows["variety"], score=None)
        judged = rows.assign(judged=Judge.load(model.path).scores(rows["text"]))
        means = judged.groupby("sentiment")["judged"].mean()
        gap, perplexity = means["positive"] - means["negative"], math.exp(loss_on(rows, model))
        table.append({"steering": name, "points apart": gap, "perplexity": perplexity})
    print_rows(table, as_json=False)


if __name__ == "__main__":
    typer.run(main)
