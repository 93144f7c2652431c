import asyncio
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest
from alembic import command as alembic
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import create_engine, event

from bot.chat.messages import Command, Post, Reaction, Thumb
from bot.commands.limits import refusal
from bot.config import Limits, Settings
from bot.delivery.jobs import Job
from bot.store import batching
from bot.store.database import open_database
from bot.store.models import ActiveModel
from bot.store.people import Pseudonyms
from bot.store.queue import Queue
from bot.store.rated import reviews_with_votes
from bot.store.schema import metadata
from bot.store.standings import favourites, tallies_of, wilson
from bot.store.votes import Votes
from generation.errors import SommelierError
from generation.request.results import Review
from generation.request.tasks import make_request
from tests.support.databases import KINDS, new_database

PEOPLE = Pseudonyms(b"key")
POST = Post("C1", "1.0")
REVIEW = Review(
    **{"text": "Ripe.", "variety": "Merlot", "sentiment": "positive", "points": 94, "seed": 1},
    **{"engine": "gpt2", "model": "m", "options": {}, "tokens": 2, "steered_tokens": 1},
    seconds=0.1,
)


def database_at(url, folder):
    return open_database(Settings(database={"url": url}).model_copy(update={"home": Path(folder)}))


def command(key, user="U1", workspace="T1"):
    return Command("slack", key, workspace, "C1", user, "merlot", {"response_url": "secret"})


def add(queue, command, request=None, /, **limits):
    policy = partial(refusal, Limits(**limits), None)
    return queue.add(command, [[Job(request or make_request(), "m")]], "review", policy=policy)


@pytest.fixture(params=KINDS)
def url(request, tmp_path):
    return new_database(request.param, tmp_path)


@pytest.fixture
async def database(url, tmp_path):
    async with database_at(url, tmp_path) as opened:
        yield opened


async def test_the_migrations_build_the_schema(database):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection), metadata)

    async with database.connect() as connection:
        assert await connection.run_sync(differences) == []


async def test_a_database_from_the_future_is_refused(database, url, tmp_path):
    async with database.begin() as connection:
        await connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SommelierError, match="newer Sommelier"):
        async with database_at(url, tmp_path):
            pass


async def test_an_unfinished_post_comes_back_as_far_as_it_got(database, tmp_path):
    queue = Queue(database, PEOPLE)
    request = make_request(
        subject="Merlot", keywords=("tar",), opening="'); DROP TABLE requests; --"
    )
    fresh, written, done = [(await add(queue, command(key), request))[0] for key in "abc"]
    await queue.record_post(written, POST)
    await queue.record_result(written.jobs[0], REVIEW)
    await queue.finish(done, "delivered")
    first, second = await queue.unfinished("slack")
    assert first == fresh
    assert (second.jobs[0].request, second.post, second.jobs[0].result) == (request, POST, REVIEW)


async def test_the_queue_is_bounded_even_in_a_rush(database, tmp_path):
    queue = Queue(database, PEOPLE)
    adding = (add(queue, command(str(n), f"U{n}"), queue=5) for n in range(9))
    refusals = [
        r
        for r in await asyncio.gather(*adding, return_exceptions=True)
        if isinstance(r, SommelierError)
    ]
    assert (len(await queue.unfinished("slack")), len(refusals)) == (5, 4)


async def test_a_full_queue_keeps_room_for_a_workspace_with_nothing_waiting(database, tmp_path):
    queue = Queue(database, PEOPLE)
    for n in range(10):
        await add(queue, command(str(n), f"U{n}"), queue=10)
    with pytest.raises(SommelierError, match="Too many"):
        await add(queue, command("more"), queue=10)
    assert await add(queue, command("other", workspace="T2"), queue=10)


async def test_a_database_of_the_first_release_opens_whole(url, tmp_path):
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "migrations:.")
        alembic.upgrade(config, "0001")

        def insert(sql, values):
            marker = "?" if url.startswith("sqlite") else "%s"
            connection.exec_driver_sql(sql.replace("?", marker), values)

        for number, (opening, state) in enumerate(
            [("", "delivered"), ("Hi", "delivered"), ("", "queued")]
        ):
            request = make_request(opening=opening).model_dump_json(
                exclude={"task", "in_stars", "longest"}
            )
            insert(
                "INSERT INTO requests VALUES (?, 'slack', ?, 'T1', 'C1', 'a', 0, ?, 'm', ?, ?, ?)",
                (number, number, request, state, '{"response_url": "u"}', f"{number}.0"),
            )
            insert(
                "INSERT INTO reviews VALUES "
                "(?, 'Ripe.', 'Merlot', 'positive', 94, 'gpt2', 'm', 1, '{}', 2, 1, 0.1, NULL)",
                (number,),
            )
            thumbs = [
                ("a", "+1", 1, True),
                ("b", "+1", 1, True),
                ("b", "-1", -1, True),
                ("c", "-1", -1, False),
            ]
            insert(
                "INSERT INTO reactions VALUES (?, ?, ?, ?, ?, 0)", [(number, *t) for t in thumbs]
            )
    engine.dispose()

    async with database_at(url, tmp_path) as database:
        assert [(r["up"], r["down"]) async for r in reviews_with_votes(database)] == [(1, 0)] * 3
        assert await tallies_of(database, ("slack", "T1")) == [("m", "gpt2", 2, 2, 0)]
        assert await favourites(database, "slack", "T1", "C1") == [("Merlot", "Ripe.", 1, 0)]
        (owed,) = await Queue(database, PEOPLE).unfinished("slack")
        assert (owed.jobs[0].result, owed.address) == (REVIEW, {"response_url": "u"})
        async with database.connect() as connection:
            rank = await connection.exec_driver_sql("SELECT max(rank) FROM standings")
            assert (
                rank.scalar() == pytest.approx(wilson(1, 0)[0]) == pytest.approx(0.2065, abs=1e-4)
            )
            await connection.exec_driver_sql("DELETE FROM requests")
            assert (await connection.exec_driver_sql("SELECT * FROM reviews")).all() == []


async def test_a_rush_shares_commits_and_each_command_gets_its_own_row(database, tmp_path):
    queue, commits = Queue(database, PEOPLE), []
    event.listen(database.sync_engine, "commit", commits.append)
    keys = [*range(150), 7]
    added = await asyncio.gather(
        *(add(queue, command(str(n), f"U{n}"), make_request(seed=n)) for n in keys)
    )
    assert added == [*([owed] for owed in await queue.unfinished("slack")), []]
    assert len(commits) == 1


EVENTS = st.lists(
    st.tuples(st.sampled_from("AB"), st.sampled_from(["+1", "+1tone", "-1"]), st.booleans()),
    max_size=10,
)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(events=EVENTS, rng=st.randoms())
def test_votes_are_right_whatever_the_order_and_repeats(kind, events, rng):
    holding = {(user, emoji): held for user, emoji, held in events}
    thumbs = [
        {emoji[:2] for (u, emoji), held in holding.items() if held and u == user} for user in "AB"
    ]
    arriving = list(enumerate(events)) * 2
    rng.shuffle(arriving)

    async def count(folder):
        async with database_at(new_database(kind, folder), folder) as database:
            queue, votes = Queue(database, PEOPLE), Votes(database, PEOPLE)
            (owed,) = await add(queue, command("a"))
            posted, finished = sorted(rng.randint(0, len(arriving)) for _ in range(2))
            for step, change in enumerate([*arriving, None]):
                if step == posted:  # some reactions get here before the post is recorded
                    await queue.record_post(owed, POST)
                    await votes.catch_up("slack", POST)
                if step == finished:
                    await queue.record_result(owed.jobs[0], REVIEW)
                    await queue.finish(owed, "delivered")
                for post in (POST, Post("C1", "not ours")) if change else ():
                    at, (user, emoji, held) = change
                    thumb = Thumb(user, emoji, int(emoji[:2]))
                    await votes.record(Reaction("slack", post, thumb, held, at))
            exported = [(row["up"], row["down"]) async for row in reviews_with_votes(database)]
            assert [tally[2:] for tally in await tallies_of(database, None)] == [(1, *exported[0])]
            return exported

    with tempfile.TemporaryDirectory() as folder, patch.object(batching, "_LONGEST_REST", 0):
        assert asyncio.run(count(folder)) == [(thumbs.count({"+1"}), thumbs.count({"-1"}))]


async def test_a_new_house_model_replaces_only_an_old_one(database):
    active = ActiveModel(database, "wine")

    async def after_meeting(house):
        await active.offer_house(house)
        return (await active.history())[0]

    assert await after_meeting("house-1") == "house-1"
    assert await after_meeting("house-2") == "house-2"
    await active.activate("wine-1", "trained")
    assert await after_meeting("house-3") == "wine-1"
    await active.activate("house-2", "rollback")
    assert await after_meeting("house-3") == "house-2"


async def test_a_write_waits_out_another_programs_lock(tmp_path):
    url = f"sqlite:///{tmp_path}/sommelier.db?timeout=0"
    async with database_at(url, tmp_path) as database:
        queue = Queue(database, PEOPLE)
        (owed,) = await add(queue, command("a"))
        with closing(sqlite3.connect(tmp_path / "sommelier.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            event.listen(database.sync_engine, "handle_error", lambda _: other.rollback())
            await queue.record_result(owed.jobs[0], REVIEW)
        assert (await queue.unfinished("slack"))[0].jobs[0].result == REVIEW
