"""Things that go wrong while a crowd uses the bot. Tests run each once; a benchmark, often."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing, suppress

import psutil

from tests.support.crowd import NO_LIMITS
from tests.support.home import eventually
from tests.support.running import has_ended, running_bot, sabotage

_POISON = """
import os, sys, time
if "bot.worker.child" in sys.orig_argv:
    from generation.writer.writer import Writer
    release = Writer._release
    def poisoned(self, lane, pending, drafts):
        if pending.request.opening == "Poison":
            os._exit(9)
        if pending.request.opening == "Stall" and not os.path.exists(__file__ + ".stalled"):
            open(__file__ + ".stalled", "w").close()
            time.sleep(1000)
        release(self, lane, pending, drafts)
    Writer._release = poisoned
"""


@asynccontextmanager
async def _bot(crowd):
    settings = NO_LIMITS | sabotage(crowd.home, _POISON) | {"SOMMELIER_WORKER__HANG_SECONDS": "4"}
    async with running_bot(
        crowd.home, crowd.slack, crowd.discord, show_log=False, **settings
    ) as bot:
        await crowd.ready()
        yield bot


async def _until_accepted(crowd, count):
    """On a busy machine the bot may turn a whole rush away, which would leave nothing to lose."""
    async with asyncio.timeout(90):
        while len(crowd.accepted) < count:
            await crowd.command()


async def _insist(crowd, text):
    async with asyncio.timeout(90):
        while await crowd.command(text) not in crowd.accepted:
            pass


async def kills(crowd, rounds):
    """Of the bot, the worker or both, at random moments."""
    victims = [("bot",), ("worker",), ("bot", "worker")]
    done, workers = 0, []
    while done < rounds:
        async with _bot(crowd) as bot:
            while bot.returncode is None and done < rounds:
                load = asyncio.create_task(crowd.bustle(1, 16, 100))
                await asyncio.sleep(crowd.rng.uniform(0.3, 1))
                await _until_accepted(crowd, 3 * (done + 1))
                workers.extend(await eventually(psutil.Process(bot.pid).children))
                if "worker" in victims[done % 3]:
                    with suppress(psutil.NoSuchProcess):
                        workers[-1].kill()
                if "bot" in victims[done % 3]:
                    bot.kill()
                    await bot.wait()
                    await eventually(lambda: all(map(has_ended, workers)))  # no orphan
                await load
                done += 1
    async with _bot(crowd):
        return await crowd.account()


def _under_load(fault):
    async def run(crowd, rounds):
        async with _bot(crowd) as bot:
            for _ in range(rounds):
                load = asyncio.create_task(crowd.bustle(2, 30, 200))
                await asyncio.sleep(0.5)
                await _until_accepted(crowd, 8)
                await fault(crowd, psutil.Process(bot.pid))
                await load
                await crowd.ready()
                await crowd.account()
            await crowd.command()
            assert bot.returncode is None
            return await crowd.account()

    return run


@_under_load
async def flaky_platforms(crowd, _):
    crowd.slack.flakiness = crowd.discord.flakiness = 0.3
    await asyncio.sleep(1.5)
    crowd.slack.flakiness = crowd.discord.flakiness = 0


@_under_load
async def dropped_sockets(crowd, _):
    await crowd.slack.drop_socket()
    await crowd.discord.drop_socket()


@_under_load
async def frozen_worker(_, bot):
    (worker,) = bot.children()
    worker.suspend()
    await eventually(lambda: has_ended(worker))


@_under_load
async def stalled_worker(crowd, _):
    (crowd.home / "sabotage.py.stalled").unlink(missing_ok=True)
    await _insist(crowd, 'merlot markov "Stall"')


@_under_load
async def poisonous_request(crowd, _):
    await _insist(crowd, 'merlot markov "Poison"')


@_under_load
async def locked_database(crowd, _):
    with closing(sqlite3.connect(crowd.home / "sommelier.db", check_same_thread=False)) as other:
        await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
        await asyncio.sleep(6)  # longer than SQLite itself waits


@_under_load
async def full_disk(_, bot):
    """As near as a test can come: no file of the bot's may be written past its first byte."""
    limits = bot.rlimit(psutil.RLIMIT_FSIZE)
    bot.rlimit(psutil.RLIMIT_FSIZE, (1, limits[1]))
    await asyncio.sleep(1)
    bot.rlimit(psutil.RLIMIT_FSIZE, limits)


FAULTS = {
    "kill -9": kills,
    "429s and 5xx": flaky_platforms,
    "dropped sockets": dropped_sockets,
    "frozen worker": frozen_worker,
    "stalled worker": stalled_worker,
    "request that crashes the worker": poisonous_request,
    "locked database": locked_database,
    "full disk": full_disk,
}
