"""The Markov engine against markovify, each counted from the same rows, with its copy guard on."""

import shutil
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.timing import Table, medians, seconds, timed
from generation.artifacts.folder import ModelFolder
from generation.guards.copies import CopyFilter
from generation.request.tasks import Request
from generation.writer.writer import Writer
from training.evaluation.samples import spread_of_requests
from training.finetune.markov import count_chain

_WORDS = 30


def markov(model: ModelFolder, rows: pd.DataFrame) -> Table:
    building: dict[str, float] = {}
    writing: dict[str, Callable[[Request], float]] = {}
    if find_spec("markovify"):
        building["markovify"], writing["markovify"] = _markovify(rows)
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(model.path, Path(scratch, "model"))
        building["Sommelier"] = seconds(lambda: count_chain(rows, model.lexicon).save(folder))
        building["Sommelier"] += seconds(lambda: CopyFilter.build(rows["text"]).save(folder))
        writer = Writer(ModelFolder(folder))
        writing["Sommelier"] = timed(lambda request: next(writer.pour([request])).result())
        requests = spread_of_requests(model.lexicon, 300, seed=6)
        times = medians(writing, (r.model_copy(update={"engine": "markov"}) for r in requests))
    first = next(iter(times.values()))
    return [
        {
            "Markov": name,
            "ms a review": 1000 * time,
            "× first": first / time,
            "s to build": building[name],
        }
        for name, time in times.items()
    ]


def _markovify(rows: pd.DataFrame) -> tuple[float, Callable[[Request], float]]:
    import markovify

    built: list[markovify.Text] = []
    time = seconds(lambda: built.append(markovify.Text(" ".join(rows["text"]))))

    def write(_: Request) -> None:
        words = 0
        while words < _WORDS:
            words += len((built[0].make_sentence() or "").split())

    return time, timed(write)
