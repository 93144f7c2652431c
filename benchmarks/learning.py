"""What a retrain learns from simulated crowds, through `sommelier retrain` and a real database.

    python -m benchmarks.learning --test REVIEWS.csv

It starts from the house model with no corpus. The test file is used only to measure loss.
"""

import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from benchmarks.timing import Table
from bot.cli.shared import print_rows
from generation.artifacts.folder import ModelFolder, ModelStore
from generation.guards.copies import CopyFilter
from generation.request.results import Review
from generation.writer.writer import Writer
from tests.support.home import SOMMELIER
from tests.support.voters import crowd_with, store_rated
from training.data.importing import read_rows
from training.data.presets import WINE
from training.evaluation import measures
from training.evaluation.judge import Judge
from training.evaluation.likelihood import loss_on
from training.evaluation.samples import spread_of_requests, write_all

type Likes = Callable[[str], bool]


def _mentions(pattern: str) -> Likes:
    return lambda text: bool(re.search(rf"\b(?:{pattern})", text, re.IGNORECASE))


TASTES: dict[str, Likes] = {
    "short": lambda text: len(text.split()) <= 24,
    "long": lambda text: len(text.split()) >= 45,
    "minerals": _mentions("mineral|stone|stony|slate|chalk|flint|graphite"),
    "flowers": _mentions(r"floral|flower|violet|roses?\b|blossom|honeysuckle|jasmine|lavender"),
    "says when to drink": _mentions(r"drink|cellar|age\b|aging|years"),
    # At odds with two moods of the three.
    "praise": _mentions("delicious|beautiful|gorgeous|stunning|impressive"),
    # These three took no part in choosing any setting.
    "spice": _mentions("spic|pepper|clove|cinnamon"),
    "soft textures": _mentions("silk|velvet|cream|supple|plush|smooth"),
    "no cliches": lambda text: not _mentions("fruit|flavor|acid")(text),
}
_RATED, _MEASURED, _FOR_THE_HOUSE = 300, 600, 1200
_TRIGRAM_ROWS, _LOSS_ROWS, _FEW_LIKED = 120, 128, 30


class Trial:
    """One home folder, and the crowd that uses it."""

    def __init__(self, home: Path) -> None:
        self.home, self.model_store = home, ModelStore(home / "models")
        self.model = self.model_store.house
        self.liked: list[str] = []

    def rate(self, reviews: Sequence[Review], votes_on: Callable[[str], dict[str, int]]) -> None:
        votes = {review.text: votes_on(review.text) for review in reviews}
        self.liked += [text for text, cast in votes.items() if sum(cast.values()) > 0]
        asyncio.run(store_rated(self.home, reviews, votes.get))

    def start_retrain(self) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*SOMMELIER, "retrain", "--json"],
            env=os.environ | {"SOMMELIER_HOME": str(self.home)},
            cwd=self.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def retrain(self) -> dict[str, Any]:
        started = time.monotonic()
        result: dict[str, Any] = json.loads(self.start_retrain().communicate()[0])
        self.model = self.model_store.open(result["model"])
        typer.echo(result["reason"], err=True)
        return {"promoted": result["promoted"], "minutes": (time.monotonic() - started) / 60}


def _pour(model: ModelFolder, count: int, seed: int, engine: str = "gpt2") -> list[Review]:
    requests = spread_of_requests(model.lexicon, count, seed, engine=engine)
    return [review for review in write_all(Writer(model), requests, "", lambda *_: None) if review]


def _figures(
    model: ModelFolder, reviews: Sequence[Review], real: pd.DataFrame | None
) -> dict[str, Any]:
    rows = pd.DataFrame([review.model_dump() for review in reviews])
    return {
        "mood": measures.mood_obeyed(rows, Judge.load(model.path), model.lexicon),
        "trigrams": measures.distinct_trigrams(rows.head(_TRIGRAM_ROWS)),
        "loss": None if real is None else loss_on(real, model),
    }


def _learn(
    scratch: Path,
    first: list[Review],
    real: pd.DataFrame | None,
    taste: str,
    rounds: int,
    noisy: bool,
) -> Table:
    trial, likes = Trial(Path(tempfile.mkdtemp(dir=scratch))), TASTES[taste]
    table: Table = []
    crowd, reviews = crowd_with(likes, dislikes=noisy, flipped=0.2 * noisy), first
    for round_ in range(1, rounds + 1):
        before = statistics.mean(likes(review.text) for review in reviews)
        trial.rate(reviews[:_RATED], crowd)
        result = trial.retrain()
        reviews = _pour(trial.model, _MEASURED, 100 + round_)
        markov = _pour(trial.model, _MEASURED, 100 + round_, "markov")
        copies = CopyFilter.build(trial.liked)
        row: dict[str, Any] = {
            "taste": taste
            + ", both thumbs, 20% flipped" * noisy
            + f", round {round_}" * (rounds > 1)
            + f", {len(trial.liked)} liked of {len(first)}" * (len(first) < _RATED),
            "before": before,
            "after": statistics.mean(likes(review.text) for review in reviews),
            "markov": statistics.mean(likes(review.text) for review in markov),
            "repeats": sum(copies.copies(review.text) for review in reviews),
        }
        table.append(row | result | _figures(trial.model, reviews, real))
        typer.echo(table[-1], err=True)
    return table


def _until_a_few_are_liked(reviews: list[Review], taste: str) -> list[Review]:
    crowd = crowd_with(TASTES[taste])
    liked = accumulate(int(bool(crowd(review.text))) for review in reviews)
    return reviews[: list(liked).index(_FEW_LIKED) + 1]


def _resist(scratch: Path, first: list[Review]) -> Table:
    def at_random(seed: int) -> Callable[[str], dict[str, int]]:
        rng = random.Random(seed)
        return lambda _: {f"voter{n}": 1 for n in range(3) if rng.random() < 0.07}

    def with_a_zealot(seed: int) -> Callable[[str], dict[str, int]]:
        others = at_random(seed)
        return lambda text: others(text) | {"zealot": 1 if TASTES["minerals"](text) else -1}

    table: Table = []
    for name, crowd, tries in ("random", at_random, 10), ("one account on all", with_a_zealot, 3):
        results = []
        for seed in range(tries):
            trial = Trial(Path(tempfile.mkdtemp(dir=scratch)))
            trial.rate(first, crowd(seed))
            results.append(trial.retrain())
        promoted, minutes = sum(r["promoted"] for r in results), [r["minutes"] for r in results]
        table.append(
            {
                "votes": name,
                "tries": tries,
                "promoted": promoted,
                "median minutes": statistics.median(minutes),
            }
        )
    return table


def _latency(scratch: Path, first: list[Review]) -> Table:
    trial = Trial(Path(tempfile.mkdtemp(dir=scratch)))
    trial.rate(first, crowd_with(TASTES["minerals"]))
    writer, requests = Writer(trial.model), spread_of_requests(trial.model.lexicon, 9, seed=7)

    def median_seconds() -> float:
        times = []
        for request in requests:
            times.append(next(writer.pour([request])).result().seconds)
            time.sleep(1)
        return statistics.median(times)

    idle, retraining = median_seconds(), trial.start_retrain()
    time.sleep(30)  # into the fine-tuning
    during = median_seconds()
    if retraining.poll() is not None:
        raise RuntimeError("The retrain ended too soon to be measured against.")
    retraining.terminate()
    retraining.communicate()
    return [{"idle seconds": idle, "during a retrain": during, "times": during / idle}]


def main(
    parts: Annotated[
        list[str] | None, typer.Argument(help="A taste, or: rounds, noisy, few, resist, latency")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Real reviews never trained on.")] = None,
) -> None:
    real = read_rows(test, WINE).head(_LOSS_ROWS) if test else None
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        house = Trial(scratch).model
        baseline = _pour(house, _FOR_THE_HOUSE, 100)
        first, few = baseline[:_RATED], _until_a_few_are_liked(baseline, "spice")
        print_rows([{"model": house.version} | _figures(house, baseline, real)], as_json=False)
        tables: dict[str, Callable[[], Table]] = {
            **{
                taste: partial(_learn, scratch, baseline, real, taste, 1, False) for taste in TASTES
            },
            "rounds": partial(_learn, scratch, baseline, real, "minerals", 3, False),
            "noisy": partial(_learn, scratch, baseline, real, "minerals", 1, True),
            "few": partial(_learn, scratch, few, real, "spice", 1, False),
            "resist": partial(_resist, scratch, first),
            "latency": partial(_latency, scratch, first),
        }
        for part in parts or [name for name in tables if name != "minerals"]:
            print_rows(tables[part](), as_json=False)


if __name__ == "__main__":
    typer.run(main)
