"""200 people guessing in one blind round within two seconds, on each platform."""

import asyncio
import statistics
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.timing import Table
from tests.support.discord import FakeDiscord
from tests.support.home import eventually, query
from tests.support.players import DiscordPlayers, SlackPlayers
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

_PEOPLE, _SECONDS = 200, 2


async def guessing(home: Path, _is_short: bool) -> Table:
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        running_bot(home, slack, discord, show_log=False) as bot,
    ):
        await eventually(lambda: slack.connected and discord.connected)
        crowds = {"slack": SlackPlayers(slack, "C1"), "discord": DiscordPlayers(discord, "1")}
        process = psutil.Process(bot.pid)
        return [await _play(home, name, crowd, process) for name, crowd in crowds.items()]


async def _play(home: Path, platform: str, crowd: Any, bot: psutil.Process) -> dict[str, Any]:
    await crowd.say("blind")  # by GPT-2, so that the worker has finished loading
    round = await crowd.offered()
    choices, edits, cpu = crowd.labels(round), len(round["texts"]), sum(bot.cpu_times()[:2])

    async def guess(person: int) -> float:
        await asyncio.sleep(_SECONDS * person / _PEOPLE)
        began = time.perf_counter()
        await crowd.tap(round, choices[person % len(choices)], person)
        return time.perf_counter() - began

    waits = await asyncio.gather(*map(guess, range(_PEOPLE)))
    await eventually(lambda: f"{_PEOPLE} guesses so far" in crowd.words(round))
    counted = "SELECT count(*) AS n FROM guesses JOIN rounds USING (post) WHERE platform = ?"
    return {
        "platform": platform,
        "counted": query(home, counted, platform)[0]["n"],
        "median ms": 1000 * statistics.median(waits),
        "slowest ms": 1000 * max(waits),
        "edits": len(round["texts"]) - edits,
        "bot CPU s": sum(bot.cpu_times()[:2]) - cpu,
    }
