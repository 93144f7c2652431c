"""The ablation for dials: picking alone, a bias on the words' logits, and PPLM's bag of words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import pandas as pd

from generation.artifacts.folder import ModelFolder
from generation.dials.dial import Dial, DialSetting
from generation.options import DialMethod, Options
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation.intervals import mean, share
from training.evaluation.judge import Judge
from training.evaluation.likelihood import loss_on
from training.evaluation.measures import mood_obeyed
from training.evaluation.samples import spread_of_requests, write_all

# Two strengths of each, so that they can be compared at equal perplexity.
_VARIANTS: dict[str, tuple[DialMethod | None, float, bool]] = {
    "no dial": (None, 1.0, False),
    "picking alone": ("picking", 1.0, False),
    "logit bias, strength 0.5": ("bias", 0.5, False),
    "logit bias": ("bias", 1.0, False),
    "PPLM, strength 0.5": ("pplm", 0.5, False),
    "PPLM": ("pplm", 1.0, False),
    "logit bias and header": ("bias", 1.0, True),
    "PPLM and header": ("pplm", 1.0, True),
}
_COLUMNS = ("shows the attribute", "its words a note", "mood obeyed", "perplexity")


def dial_ablation(
    model: ModelFolder, options: Options, dials: Sequence[Dial], count: int, progress: Progress
) -> list[dict[str, str | float | None]]:
    """Each request turns up one of the dials. One that is not answered counts as a miss."""
    plain, judge = spread_of_requests(model.lexicon, count, seed=2), Judge.load(model.path)
    # Three in a row for each dial, since the moods take turns.
    asked = list(zip(plain, (dial for dial in cycle(dials) for _ in range(3)), strict=False))
    table: list[dict[str, str | float | None]] = []
    for name, (method, strength, in_header) in _VARIANTS.items():
        requests = [
            request.model_copy(
                update={"dials": (DialSetting(dial=dial),) * bool(method), "strength": strength}
            )
            for request, dial in asked
        ]
        variant = replace(options, dials=method or options.dials, dials_in_header=in_header)
        writer = Writer(model, variant)
        reviews = write_all(writer, requests, f"Dials, {name}", progress)
        rows = pd.DataFrame(
            request.model_dump(exclude={"dials"})
            | {"text": review.text, "score": review.points, "family": review.family}
            | {"shows": dial.shows_in(review.text), "words": len(dial.found_in(review.text))}
            for (request, dial), review in zip(asked, reviews, strict=True)
            if review
        )
        figures = {} if rows.empty else _figures(rows, model, judge, count)
        table.append({"dials by": name, **dict.fromkeys(_COLUMNS), **figures})
    return table


def _figures(
    rows: pd.DataFrame, model: ModelFolder, judge: Judge, count: int
) -> dict[str, float | None]:
    figures = (
        share([*rows["shows"], *[False] * (count - len(rows))]),
        mean(rows["words"]),
        mood_obeyed(rows, judge, model.lexicon),
        math.exp(loss_on(rows, model)),
    )
    return dict(zip(_COLUMNS, figures, strict=True))
