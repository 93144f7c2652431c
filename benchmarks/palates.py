"""What palates learn from simulated crowds, through the bot's own commands and a real worker.

    python -m benchmarks.palates [--reviews 200] [--engine markov]

Each server's three voters read 60% of 100 of the house model's synthetic reviews.
"""

import asyncio
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path
from typing import Annotated

import pandas as pd
import psutil
import typer

from benchmarks.learning import TASTES
from benchmarks.timing import Table
from bot import app
from bot.cli.shared import print_rows
from bot.store import palates
from generation.artifacts.folder import HOUSE, ModelFolder
from tests.support.crowd import NO_LIMITS
from tests.support.embedded import Room, room_in, settings_for
from tests.support.home import query
from tests.support.voters import crowd_with, house_reviews, store_rated
from training.evaluation import measures
from training.evaluation.intervals import share
from training.evaluation.judge import Judge
from training.evaluation.samples import spread_of_requests

_SERVERS = ("spice", "says when to drink")
_RATED, _RANDOM_CROWDS, _WORKSPACES = 100, 30, 1000
_PLATFORM = "discord"

type Crowd = Callable[[str], dict[str, int]]


async def _learn(room: Room, home: Path, server: str, crowd: Crowd, seed: int) -> bool:
    """Whether it has a palate now."""
    await store_rated(home, house_reviews(_RATED, seed), crowd, _PLATFORM, server)
    while await room.bot.palates.fit_next():
        pass
    palate, _ = await palates.palate_of(room.bot.database, (_PLATFORM, server))
    return bool(palate and palate.taste)


async def _pour(room: Room, home: Path, server: str, engine: str, count: int) -> Table:
    house, room.workspace = ModelFolder(HOUSE), server
    for asked in spread_of_requests(house.lexicon, count, seed=5):
        await room.say(f"{asked.wine.subject} {asked.sentiment} {engine}", wait=False)
    await room.bot.dispatcher.drain()
    latest = f"SELECT id FROM requests ORDER BY id DESC LIMIT {count}"
    rows = pd.DataFrame(query(home, f"SELECT text, sentiment FROM reviews WHERE id IN ({latest})"))
    mood = measures.mood_obeyed(rows, Judge.load(house.path), house.lexicon)
    shown = {taste: share(map(TASTES[taste], rows["text"])) for taste in _SERVERS}
    return [{"server": server, "engine": engine, "notes": len(rows), **shown, "mood": mood}]


def _at_random(seed: int) -> Crowd:
    rng = random.Random(seed)
    whim = cache(lambda _: rng.random() < 0.3)
    # Every other crowd agrees with itself, for no reason that the text shows.
    crowd: Crowd = crowd_with(whim if seed % 2 else whim.__wrapped__, seed=seed + 100)
    return crowd


async def _tastes(home: Path, count: int, engines: list[str]) -> Table:
    async with AsyncExitStack() as stack:
        settings = settings_for(home, SLACK_BOT_TOKEN="unused", **NO_LIMITS)
        room = Room(await app.assemble(settings, stack), _PLATFORM)
        table: Table = []
        await room.bot.parsers.active_models()
        (await room.bot.dispatcher.resume(room, lambda: None))()
        for seed, server in enumerate(_SERVERS):
            await _learn(room, home, server, crowd_with(TASTES[server], seed=seed), seed)
            room.workspace = server
            typer.echo(await room.say("palate"), err=True)
        for server in (*_SERVERS, "no votes"):
            for engine in engines:
                table += await _pour(room, home, server, engine, count)
                typer.echo(table[-1], err=True)
        fooled = [
            await _learn(room, home, f"random {seed}", _at_random(seed), seed)
            for seed in range(_RANDOM_CROWDS)
        ]
        typer.echo(f"{sum(fooled)} of {len(fooled)} crowds that vote at random got a palate.")
    return table


async def _acknowledgements(home: Path, workspaces: int, learned_in: Path) -> Table:
    """With a stand-in for the worker, and a real palate copied to each workspace."""
    os.environ |= NO_LIMITS
    async with room_in(home, platform=_PLATFORM) as room:
        database, times = room.bot.database, []
        stored = query(learned_in, "SELECT palate FROM palates WHERE palate IS NOT NULL")[0]
        async with database.begin() as connection:
            for number in range(workspaces):
                await connection.exec_driver_sql(
                    "INSERT INTO palates VALUES (?, ?, ?, NULL, 0, 0, 0)",
                    (_PLATFORM, str(number), stored["palate"]),
                )
        keeping_up = asyncio.create_task(room.bot.palates.keep_up())
        before = psutil.Process().memory_info().rss
        for number in range(_WORKSPACES):
            room.workspace, started = str(number), time.process_time()
            await room.say("merlot", wait=False)
            times.append(1000 * (time.process_time() - started))
            await room.bot.dispatcher.drain()
            room.shown.clear()
        keeping_up.cancel()
    row = {"palates": workspaces, "median CPU ms to acknowledge": statistics.median(times)}
    return [{**row, "MB grown": (psutil.Process().memory_info().rss - before) / 1e6}]


def main(
    reviews: Annotated[int, typer.Option(help="For each server and engine.")] = 200,
    engine: Annotated[list[str] | None, typer.Option(help="Default: both.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "tastes")
        print_rows(asyncio.run(_tastes(home, reviews, engine or ["gpt2", "markov"])), as_json=False)
        runs = enumerate([0, _WORKSPACES] * 2)
        timed = (asyncio.run(_acknowledgements(Path(scratch, str(n)), w, home)) for n, w in runs)
        print_rows([row for table in timed for row in table], as_json=False)


if __name__ == "__main__":
    typer.run(main)
