"""Whether blind rounds keep their secret, and how hard they are.

    python -m benchmarks.blind reviews.csv.gz

The player is a classifier that has read only these real reviews. It shares no code and no weights
with the table that checks a round, and it sees what people see: the note as shown, and the choices.
"""

import asyncio
import json
import random
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from bot.cli.shared import print_rows
from bot.delivery.jobs import NOBODY, Delivery, Job
from bot.games import round_post
from bot.games.puzzles import as_shown, draw_puzzle, job_for, write_fair_note
from bot.store.rounds import Level, Puzzle
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.errors import SommelierError
from generation.request.results import Result, Review
from generation.wine.names import synonyms
from generation.wine.tables import tables
from generation.writer.writer import Writer
from tests.support.leaks import leaks


class Played(NamedTuple):
    puzzle: Puzzle
    note: Review


def player(reviews: Path, is_balanced: bool) -> Pipeline:
    """Unless it is balanced, it also knows which grapes are reviewed most, which misleads it."""
    rows = pd.read_csv(reviews).dropna(subset=["description", "variety"])
    grapes = rows["variety"].map(lambda name: synonyms(name)[0])
    known = grapes.isin(tables().clues)
    weights = "balanced" if is_balanced else None
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True),
        SGDClassifier("log_loss", alpha=1e-5, class_weight=weights, random_state=0),
    ).fit(rows["description"][known], grapes[known])


def accuracy(classifier: Pipeline, played: Sequence[Played]) -> float:
    scores = classifier.decision_function([as_shown(note) for _, note in played])
    rows = pd.DataFrame(scores, columns=classifier.classes_).to_dict("records")
    picks = (
        max(puzzle.choices, key=row.__getitem__)
        for (puzzle, _), row in zip(played, rows, strict=True)
    )
    return sum(
        pick == puzzle.answer for pick, (puzzle, _) in zip(picks, played, strict=True)
    ) / len(played)


async def play(
    writer: Writer, level: Level, count: int, engine: str, seed: int
) -> tuple[list[Played], int]:
    """The rounds that got a note, and how many notes that took."""
    rng, written = random.Random(f"{level} {seed}"), 0

    async def by_worker(job: Job) -> Result:
        nonlocal written
        written += 1
        writer.submit(job.request, future := Future[Result]())
        while not future.done():
            await asyncio.sleep(0)  # so that the other rounds join the batch
            writer.step()
        return future.result()

    async def one(puzzle: Puzzle, seed: int) -> Played | None:
        job = job_for(puzzle, "", engine)
        job = Job(job.request.again(seed=seed), job.model)
        post = Delivery(
            workspace="",
            channel="",
            address={},
            id=0,
            platform="",
            asker=NOBODY,
            layout="",
            jobs=[job],
            content=puzzle.model_dump(),
        )
        try:
            note = await write_fair_note(post, job, by_worker)
        except SommelierError:
            return None
        assert isinstance(note, Review)
        return Played(puzzle, note)

    rounds = [one(draw_puzzle(level, 180, rng=rng), rng.getrandbits(31)) for _ in range(count)]
    return [played for played in await asyncio.gather(*rounds) if played], written


def main(
    reviews: Path, rounds: int = 100, engine: str = "gpt2", seed: int = 0, keep: Path | None = None
) -> None:
    """`rounds` of each level. `keep` is a file for the rounds themselves, as JSON Lines."""
    writer, table = Writer(ModelFolder(HOUSE)), []
    balanced, plain = player(reviews, True), player(reviews, False)
    for level in ("easy", "hard"):
        began = time.process_time()
        played, written = asyncio.run(play(writer, level, rounds, engine, seed))
        seconds = time.process_time() - began
        table.append(
            {
                "level": level,
                "rounds": len(played),
                "failed": rounds - len(played),
                "leaks": sum(bool(leaks(round_post.question(*each, {}), *each)) for each in played),
                "right, balanced": accuracy(balanced, played),
                "right, plain": accuracy(plain, played),
                "notes a round": written / rounds,
                "CPU s a round": seconds / rounds,
            }
        )
        if keep:
            with keep.open("a", encoding="utf-8") as file:
                for puzzle, note in played:
                    row = {"puzzle": puzzle.model_dump(), "note": note.record()}
                    print(json.dumps(row | {"shown": as_shown(note)}), file=file)
    print_rows(table, as_json=False)


if __name__ == "__main__":
    typer.run(main)
