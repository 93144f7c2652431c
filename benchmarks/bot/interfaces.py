"""How long each command takes through each interface, from sending it to the last reply."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from benchmarks.timing import Table
from tests.support.crowd import NO_LIMITS
from tests.support.discord import FakeDiscord
from tests.support.home import SOMMELIER, query
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

_LONG = (
    "From a windswept slope above the river, picked late after a long and kindly autumn, pressed "
    "in whole bunches and left in old barrels for two winters, bottled without fining and opened "
    "an hour before dinner, this patient and rather old-fashioned wine offers"
)
_CASES = [
    *((text, 1, 0) for text in ("help", "top", "stats", "forget-me")),
    *(("grenache markov", count, 1) for count in (1, 16, 200)),
    *((text, 1, 1) for text in ("score Ripe, with dusty plum.", "name", "grenache lstm")),
    *((text, 1, 1) for text in ("poem grenache", "invent", "complete Ripe and")),
    ("flight grenache", 1, 3),
    ('grenache "A bright"', 1, 1),
    (f'grenache "{_LONG}"', 1, 1),
    *(("grenache", count, 1) for count in (1, 16, 200)),
]
"""What is typed, by how many at once, and how many reviews each gets."""

type Ask = Callable[[str, int, int], Awaitable[float | None]]


async def interfaces(home: Path) -> Table:
    columns: dict[str, list[float | None]] = {}
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        running_bot(home, slack, discord, show_log=False, **NO_LIMITS),
    ):
        columns["Slack"] = await _time_all(_in_chat(slack, slack.command, "C"))
        ask = _in_chat(discord, lambda text, channel: discord.command(channel, wine=text), "")
        columns["Discord"] = await _time_all(ask)
        overheads = [await _overhead(home, ask) for _ in range(21)]
    pipe = asyncio.subprocess.PIPE
    console = await asyncio.create_subprocess_exec(
        *SOMMELIER, "run", stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    columns["console"] = await _time_all(_in_console(console))
    await console.communicate(b"quit\n")
    columns["pour, with start-up"] = await _time_all(_pour)

    names = [f"{text[:22]}{'…' * (len(text) > 22)} × {count}" for text, count, _ in _CASES]
    table: Table = [
        {"seconds": name, **{column: times[row] for column, times in columns.items()}}
        for row, name in enumerate(names)
    ]
    table.append(dict.fromkeys(table[0]))
    table[-1].update(
        {"seconds": "a request, less writing", "Discord": statistics.median(overheads)}
    )
    return table


async def _time_all(ask: Ask) -> list[float | None]:
    await ask("grenache", 1, 1)
    times = []
    for text, count, reviews in _CASES:
        runs = [
            await ask(text, count, reviews) for _ in range(3 if count == 1 and ask != _pour else 1)
        ]
        times.append(None if None in runs else statistics.median(filter(None, runs)))
    return times


async def _overhead(home: Path, ask: Ask) -> float:
    await asyncio.sleep(0.1)
    total = await ask("grenache markov", 1, 1) or 0
    return total - float(query(home, "SELECT seconds FROM reviews ORDER BY id DESC")[0]["seconds"])


def _in_chat(platform: Any, send: Callable[[str, str], Awaitable[object]], prefix: str) -> Ask:
    channels = (f"{prefix}{number}" for number in itertools.count(1))

    async def ask(text: str, count: int, reviews: int) -> float:
        channel, started = next(channels), time.perf_counter()
        await asyncio.gather(*(send(text, channel) for _ in range(count)))
        while _reviews_in(platform.messages[channel]) < count * reviews:  # noqa: ASYNC110
            await asyncio.sleep(0.001 if "markov" in text else 0.02)
        return time.perf_counter() - started

    return ask


def _reviews_in(messages: list[dict[str, Any]]) -> int:
    """Only a review has buttons."""
    return sum(bool(m.get("components")) or len(m.get("blocks", ())) == 4 for m in messages)


def _in_console(console: asyncio.subprocess.Process) -> Ask:
    async def ask(text: str, count: int, _: int) -> float | None:
        assert console.stdin and console.stdout
        if count > 1:
            return None  # it takes one line at a time
        started = time.perf_counter()
        console.stdin.write(f"{text}\nhelp tasters\n".encode())
        await console.stdout.readuntil(b"not the taster's words")
        return time.perf_counter() - started

    return ask


async def _pour(text: str, count: int, reviews: int) -> float | None:
    if reviews != 1:
        return None
    started, command = time.perf_counter(), [*SOMMELIER, "pour", text, "--count", str(count)]
    pouring = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)
    await pouring.wait()
    return time.perf_counter() - started
