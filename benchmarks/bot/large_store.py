"""`top`, `stats` and a vote, with a million reviews and five million votes, all in one channel."""

import asyncio
import sqlite3
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from benchmarks.timing import Table
from bot.chat.messages import Command, Post, Reaction, Thumb
from bot.config import load_settings
from bot.delivery.jobs import Job
from bot.store.database import open_database
from bot.store.people import Pseudonyms
from bot.store.posts import posts_to_read
from bot.store.queue import Queue
from bot.store.standings import favourites, tallies_of, wilson
from bot.store.votes import Votes
from generation.request.tasks import ReviewRequest

_FILL = f"""
PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF; PRAGMA cache_size=-2000000;
CREATE TEMP TABLE n AS WITH RECURSIVE up_to(i) AS
    (SELECT 1 UNION ALL SELECT i + 1 FROM up_to WHERE i < :reviews) SELECT i FROM up_to;
INSERT INTO posts (id, platform, key, workspace, channel, layout, message)
    SELECT i, 'slack', i, 'T1', 'C1', 'review', i FROM n;
INSERT INTO requests SELECT i, 'slack', 'T1', 'C1', printf('%032d', i % 5000), i,
    '{ReviewRequest().model_dump_json()}', 'm', 'delivered', NULL, i, hex(randomblob(8)), 1 FROM n;
INSERT INTO reviews SELECT i, printf('%.250c', 'x'), 'Merlot', 'positive', 94, 'gpt2', 'm', i,
    '{{}}', 50, 40, 1, NULL, 'red', 'review', '[]', NULL FROM n;
INSERT INTO reactions SELECT i, printf('%032d', i / 100 + k), '+1', iif(k <= i % 6, 1, -1), 1, i
    FROM n CROSS JOIN (SELECT i AS k FROM n LIMIT 5);
INSERT INTO standings SELECT i, 'slack', 'T1', 'C1', 'm', 'gpt2', i % 6, 5 - i % 6,
    iif(i % 6 > 2, lower_bound(i % 6), NULL) FROM n;
INSERT INTO tallies SELECT 'slack', 'T1', 'm', 'gpt2', count(*), sum(up), sum(down) FROM standings;
"""


async def large_store(home: Path, is_short: bool) -> Table:
    reviews = 100_000 if is_short else 1_000_000
    async with open_database(load_settings()):
        pass
    with closing(sqlite3.connect(home / "sommelier.db")) as raw:
        raw.create_function("lower_bound", 1, lambda up: wilson(up, 5 - up)[0])
        raw.executescript(_FILL.replace(":reviews", str(reviews)))

    async with open_database(load_settings()) as database:
        people = Pseudonyms(b"key")
        votes, queue = Votes(database, people), Queue(database, people)

        def vote(number: int) -> Reaction:
            post = Post("C1", str(1 + number * 7919 % reviews))
            return Reaction("slack", post, Thumb("U1", "+1", 1), True, time.time())

        def command(number: int) -> Command:
            return Command("slack", f"new {number}", "T1", "C1", "U1", "", {})

        work: dict[str, Callable[[int], Awaitable[object]]] = {
            "top": lambda _: favourites(database, "slack", "T1", "C1"),
            "stats": lambda _: tallies_of(database, ("slack", "T1")),
            "a vote": lambda number: votes.record(vote(number)),
            "queueing a request": lambda number: queue.add(
                command(number), [[Job(ReviewRequest(), "m")]], "review"
            ),
            "finding unfinished requests": lambda _: queue.unfinished("slack"),
            "finding posts to read back": lambda _: posts_to_read(database, "slack", 0, 500),
        }
        table: Table = []
        for name, do in work.items():
            times = []
            for number in range(7 if is_short else 21):
                # Votes that come back to back are held, to share a commit.
                await asyncio.sleep(0.15)
                started = time.perf_counter()
                await do(number)
                times.append(1000 * (time.perf_counter() - started))
            table.append(
                {
                    f"with {reviews:,} reviews": name,
                    "median ms": statistics.median(times),
                    "worst ms": max(times),
                }
            )
    return table
