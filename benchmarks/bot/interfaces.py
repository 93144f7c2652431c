"""How long each feature takes through each interface, from sending it to the last reply."""

import asyncio
import itertools
import math
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.bot.features import Case, cases
from benchmarks.timing import Table
from generation.errors import SommelierError
from sommelier import Sommelier
from tests.support.crowd import NO_LIMITS
from tests.support.discord import FakeDiscord
from tests.support.home import SOMMELIER, query
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

type Ask = Callable[[Case], Awaitable[float | None]]
"""Returns the seconds, or None where the interface has no such thing."""


async def interfaces(home: Path, is_short: bool) -> Table:
    async def time_all(ask: Ask, runs: int = 1 if is_short else 3) -> list[float | None]:
        """Each model is loaded beforehand, except by `pour`, which is a new process each time."""
        for text in ("grenache", "grenache markov", "poem grenache", "grenache lstm", "invent"):
            if ask is not _pour:
                await _median(ask, Case(text), 1)
        return [await _median(ask, case, runs) for case in cases(is_short)]

    columns: dict[str, list[float | None]] = {}
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        running_bot(home, slack, discord, show_log=False, **NO_LIMITS),
    ):
        columns["Slack"] = await time_all(_in_chat(home, slack.command, "C"))
        ask = _in_chat(home, lambda text, channel: discord.command(channel, wine=text), "")
        columns["Discord"] = await time_all(ask)
        overheads = [await _overhead(home, ask) for _ in range(21)]
    pipe = asyncio.subprocess.PIPE
    console = await asyncio.create_subprocess_exec(
        *SOMMELIER, "run", stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    columns["console"] = await time_all(_in_console(console))
    await console.communicate(b"quit\n")
    columns["pour, with start-up"] = await time_all(_pour, runs=1)
    columns["Python"] = await time_all(_in_python(Sommelier()))

    table: Table = [
        {"seconds": str(case), **{column: times[row] for column, times in columns.items()}}
        for row, case in enumerate(cases(is_short))
    ]
    overhead = {"seconds": "a request, less writing", "Discord": statistics.median(overheads)}
    return [*table, dict.fromkeys(table[0]) | overhead]  # type: ignore[list-item]


async def _median(ask: Ask, case: Case, runs: int) -> float | None:
    """A case that fails is named, and gets no time."""
    try:
        times = [await ask(case) for _ in range(runs if case.at_once == 1 else 1)]
    except SommelierError as error:
        print(f"{case}: {error}", file=sys.stderr)
        return math.nan
    return None if None in times else statistics.median(filter(None, times))


async def _overhead(home: Path, ask: Ask) -> float:
    await asyncio.sleep(0.1)
    total = await ask(Case("grenache markov")) or 0
    return total - float(query(home, "SELECT seconds FROM reviews ORDER BY id DESC")[0]["seconds"])


def _in_chat(home: Path, send: Callable[[str, str], Awaitable[object]], prefix: str) -> Ask:
    channels = (f"{prefix}{number}" for number in itertools.count(1))

    async def ask(case: Case) -> float:
        """A request is queued before it is acknowledged, and marked once its post has gone out."""
        channel, started = next(channels), time.perf_counter()
        await asyncio.gather(*(send(case.text, channel) for _ in range(case.at_once)))
        sql = "SELECT DISTINCT state FROM requests WHERE channel = ?"
        while "queued" in (states := [row["state"] for row in query(home, sql, channel)]):  # noqa: ASYNC110
            await asyncio.sleep(min(0.02, (time.perf_counter() - started) / 20))
        if states != ["delivered"] * case.is_posted:
            raise SommelierError(f"It was not answered as expected: {states}")
        return time.perf_counter() - started

    return ask


def _in_console(console: asyncio.subprocess.Process) -> Ask:
    async def ask(case: Case) -> float | None:
        assert console.stdin and console.stdout
        if case.at_once > 1:
            return None  # it takes one line at a time
        started = time.perf_counter()
        console.stdin.write(f"{case.text}\nhelp tasters\n".encode())
        await console.stdout.readuntil(b"not the taster's words")
        return time.perf_counter() - started

    return ask


async def _pour(case: Case) -> float | None:
    if not case.is_request:
        return None
    command = [*SOMMELIER, "pour", case.text, "--count", str(case.at_once)]
    started = time.perf_counter()
    pouring = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)
    if await pouring.wait():
        raise SommelierError("`pour` failed.")
    return time.perf_counter() - started


def _in_python(library: Sommelier) -> Ask:
    async def ask(case: Case) -> float | None:
        if not case.is_request:
            return None
        started = time.perf_counter()
        for result in library.pour_many([case.text] * case.at_once):
            if isinstance(result, SommelierError):
                raise result
        return time.perf_counter() - started

    return ask
