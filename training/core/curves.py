"""How the loss fell in each run that made a model, kept in its folder for the report."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from generation.artifacts.folder import ModelFolder

if TYPE_CHECKING:
    from training.core.loop import Run

_FILE = "curves.json"
_POINTS = 60
VALIDATION = ", validation"
"""What follows a run's name, for its loss on held-back rows."""

type Curves = dict[str, list[tuple[int, float]]]
"""Steps, and the mean loss since the point before."""


def read_curves(model: ModelFolder) -> Curves:
    path = model.path / _FILE
    return json.loads(path.read_bytes()) if path.exists() else {}


def save_curves(model: ModelFolder, runs: Mapping[str, Run], parent: ModelFolder | None) -> None:
    curves = read_curves(parent) if parent else {}
    for name, run in runs.items():
        span = max(1, len(run.losses) // _POINTS)
        curves[name] = [
            (end, round(sum(run.losses[end - span : end]) / span, 3))
            for end in range(span, len(run.losses) + 1, span)
        ]
        curves.pop(name + VALIDATION, None)
        if run.validation_curve:
            curves[name + VALIDATION] = [(n, round(loss, 3)) for n, loss in run.validation_curve]
    (model.path / _FILE).write_text(json.dumps(curves))
