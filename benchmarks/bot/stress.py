"""Whether anything is lost or doubled, in a rush and under faults. The Markov engine writes."""

import statistics
from pathlib import Path

import psutil

from benchmarks.timing import Table
from tests.support.crowd import NO_LIMITS, Crowd
from tests.support.discord import FakeDiscord
from tests.support.faults import FAULTS
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

_COUNTS = ("answered", "failed", "unanswered", "posted twice", "wrong totals", "strays")


async def rush(home: Path, is_short: bool) -> Table:
    """Two spells at 1,000 commands and 10,000 reactions a minute."""
    share = 0.2 if is_short else 1
    table: Table = []
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        running_bot(home, slack, discord, show_log=False, **NO_LIMITS) as bot,
    ):
        crowd, process = Crowd(home, slack, discord), psutil.Process(bot.pid)
        await crowd.ready()
        await crowd.command("merlot", "C")  # answered once GPT-2 has loaded
        await crowd.account()
        for spell in ("first", "second"):
            crowd.waits.clear()
            crowd.reactions = 0
            await crowd.bustle(60 * share, round(1000 * share), round(10_000 * share))
            count = await crowd.account()
            table.append(
                {
                    "spell": spell,
                    "acknowledged": len(crowd.waits) - len(crowd.refused),
                    "reactions": crowd.reactions,
                    "median ms": 1000 * statistics.median(crowd.waits),
                    "99% ms": 1000 * statistics.quantiles(crowd.waits, n=100)[-1],
                    **{name: count[name] for name in _COUNTS[2:5]},
                    "bot MB": process.memory_info().rss // 10**6,
                    "worker MB": process.children()[0].memory_info().rss // 10**6,
                }
            )
    return table


async def faults(home: Path, is_short: bool) -> Table:
    kills, others = (9, 1) if is_short else (50, 2)
    table: Table = []
    for number, (name, fault) in enumerate(FAULTS.items()):
        (home / str(number)).mkdir()
        async with FakeSlack() as slack, FakeDiscord() as discord:
            crowd, rounds = Crowd(home / str(number), slack, discord), others if number else kills
            count = await fault(crowd, rounds)
        row = {"rounds": rounds, "accepted": len(crowd.accepted), "refused": len(crowd.refused)}
        table.append({"fault": name, **row, **{name: count[name] for name in _COUNTS}})
    return table
