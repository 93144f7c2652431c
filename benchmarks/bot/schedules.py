"""What 10,000 schedules that fall due at once do to the commands that people type meanwhile."""

import asyncio
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

from benchmarks.timing import Table
from tests.support.crowd import Crowd
from tests.support.discord import FakeDiscord
from tests.support.home import eventually
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

_SCHEDULES, _FIRST_CHANNEL = 10_000, 1_000_000
_SECONDS = 30
_SECONDS_BETWEEN_COMMANDS = {"markov": 0.5, "gpt2": 5}


async def schedules(home: Path, _is_short: bool) -> Table:
    """With the default limits. Commands are typed for a while before they fall due, and after."""
    table: Table = []
    for engine in _SECONDS_BETWEEN_COMMANDS:
        (home / engine).mkdir()
        async with (
            FakeSlack() as slack,
            FakeDiscord() as discord,
            running_bot(home / engine, slack, discord, show_log=False),
        ):
            table += await _trial(Crowd(home / engine, slack, discord, f"merlot {engine}"), engine)
    return table


async def _trial(crowd: Crowd, engine: str) -> Table:
    await crowd.ready()
    await _time_a_note(crowd)  # the engine loads
    quiet = await _type_commands(crowd, engine)
    channels, began = _fall_due(crowd.home, f"merlot {engine}"), time.monotonic()
    busy = await _type_commands(crowd, engine)
    posts = [len(_messages(crowd, channel)) for channel in channels]
    outcome = {
        "posted": sum(map(bool, posts)),
        "twice": sum(count > 1 for count in posts),
        "in seconds": time.monotonic() - began,
    }
    return [
        {"engine": engine, "due": 0, **quiet, **dict.fromkeys(outcome)},
        {"engine": engine, "due": _SCHEDULES, **busy, **outcome},
    ]


async def _type_commands(crowd: Crowd, engine: str) -> dict[str, float]:
    for record in (crowd.waits, crowd.refused, crowd.ignored):
        record.clear()
    typed, pause = [], _SECONDS_BETWEEN_COMMANDS[engine]
    for _ in range(round(_SECONDS / pause)):
        typed.append(asyncio.create_task(_time_a_note(crowd)))
        await asyncio.sleep(pause)
    notes = await asyncio.gather(*typed)
    return {
        "typed": len(typed),
        "refused": len(crowd.refused) + len(crowd.ignored),
        "ack ms": 1000 * statistics.median(crowd.waits),
        "worst ms": 1000 * max(crowd.waits),
        "note s": statistics.median(notes),
        "worst s": max(notes),
    }


async def _time_a_note(crowd: Crowd) -> float:
    started, channel = time.perf_counter(), await crowd.command(platforms="C-")
    if channel in crowd.accepted:
        await eventually(lambda: any(m["seeds"] for m in _messages(crowd, channel)), 600)
    return time.perf_counter() - started


def _messages(crowd: Crowd, channel: str) -> list[dict[str, object]]:
    return list((crowd.discord if channel.isdigit() else crowd.slack).messages[channel])


def _fall_due(home: Path, wish: str) -> list[str]:
    """Half on each platform, and each in a workspace of its own. Returns their channels."""
    rows = [
        ("slack", f"T{number}", f"C{number}") if number % 2 else ("discord", *[str(number)] * 2)
        for number in range(_FIRST_CHANNEL, _FIRST_CHANNEL + _SCHEDULES)
    ]
    with closing(sqlite3.connect(home / "sommelier.db")) as database, database:
        database.executemany(
            "INSERT INTO schedules (platform, workspace, channel, wish, kind, at, days, zone, "
            "admin, due) VALUES (?, ?, ?, ?, 'note', strftime('%H:%M'), '0123456', 'UTC', '1', 1)",
            [(*row, wish) for row in rows],
        )
    return [channel for _, _, channel in rows]
