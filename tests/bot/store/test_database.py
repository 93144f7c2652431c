"""Opening the database: odd paths, its key, its one owner, and failures in one line."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from bot.cli import app
from bot.config import Settings
from bot.store.check import check_database
from bot.store.database import open_database
from bot.store.facts import fact, set_fact
from bot.store.ownership import keep_owning
from bot.store.people import open_pseudonyms
from generation.errors import SommelierError
from tests.support.databases import KINDS, new_database


def settings_at(home, url=None):
    home.mkdir(exist_ok=True)
    return Settings(database={"url": url}).model_copy(update={"home": home})


async def start(settings):
    async with open_database(settings, as_bot=True) as database:
        return await open_pseudonyms(database, settings.home)


async def failure(work):
    with pytest.raises(SommelierError) as raised:
        await work
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("name", ["what?", "a%20b", "a#b c", "50%", "x?mode=memory", "rosé"])
async def test_the_database_is_in_the_home_folder_whatever_its_name(tmp_path, name):
    await start(settings_at(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / "sommelier.db").stat().st_size


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("replacement", [None, b"", b"another key"])
async def test_a_database_opens_only_with_its_own_key(tmp_path, kind, replacement):
    settings, key = settings_at(tmp_path, new_database(kind, tmp_path)), tmp_path / "people.key"
    anne, kept = (await start(settings)).of("slack", "UANNE"), key.read_bytes()
    key.unlink() if replacement is None else key.write_bytes(replacement)
    for attempt in (start, check_database):
        said = await failure(attempt(settings))
        assert str(key) in said and "backup" in said
    assert (key.read_bytes() if key.exists() else None) == replacement
    key.write_bytes(kept)
    await check_database(settings)
    assert (await start(settings)).of("slack", "UANNE") == anne


@pytest.mark.parametrize("kind", KINDS)
async def test_two_home_folders_cannot_share_a_queue(tmp_path, kind):
    url = new_database(kind, tmp_path)
    async with open_database(settings_at(tmp_path / "a", url), as_bot=True):
        assert "already running" in await failure(start(settings_at(tmp_path / "b", url)))
        async with open_database(settings_at(tmp_path / "b", url)) as other:
            assert await fact(other, "slack home") is None


async def test_a_bot_whose_session_ends_takes_the_lock_again_or_stops(tmp_path):
    url = new_database("postgresql", tmp_path)
    first, second = (settings_at(tmp_path / name, url) for name in "ab")

    async def ask(sql):
        async with open_database(second) as other, other.connect() as connection:
            return await connection.scalar(text(sql))

    holder = """FROM pg_locks JOIN pg_database ON oid = database
        WHERE locktype = 'advisory' AND datname = current_database()"""
    restart = f"SELECT pg_terminate_backend(pid, 5000) {holder}"
    async with open_database(first, as_bot=True) as database:
        owning = asyncio.create_task(keep_owning(database))
        assert await ask(restart)
        async with asyncio.timeout(30):
            while not await ask(f"SELECT count(*) {holder}"):
                pass
        assert "already running" in await failure(start(second))
        async with database.connect():
            owning.cancel()

        assert await ask(restart)
        async with open_database(second, as_bot=True):
            assert "already running" in await failure(set_fact(database, "slack home", "T1"))
            assert "already running" in await failure(keep_owning(database))


async def read(settings):
    async with open_database(settings) as database:
        return await fact(database, "slack home")


async def write(settings, pragma="PRAGMA busy_timeout=0"):
    async with open_database(settings) as database:
        async with database.connect() as connection:
            await connection.exec_driver_sql(pragma)
        await set_fact(database, "slack home", "T" * 20_000)


@pytest.mark.parametrize("where", ["header", "schema", "page", "value", "end"])
async def test_damage_is_named_with_its_remedy(tmp_path, where):
    settings, file = settings_at(tmp_path), tmp_path / "sommelier.db"
    await write(settings)
    with closing(sqlite3.connect(file)) as raw:
        (page,) = raw.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'facts'").fetchone()
    stored = bytearray(file.read_bytes())
    at = {"header": 0, "schema": 100, "page": (page - 1) * 4096, "value": stored.index(b"T" * 99)}
    if where == "end":
        del stored[-6000:]
    else:
        stored[at[where] : at[where] + 64] = b"\xff" * 64
    file.write_bytes(stored)
    for attempt in (read, check_database):
        said = await failure(attempt(settings))
        assert said.startswith(f"{file} is damaged") and "backup" in said and "TTT" not in said


@pytest.mark.parametrize("command", ["export", "models", "rollback", "workspaces", "pour merlot"])
def test_every_command_passes_that_line_on(home, command):
    file = home / "sommelier.db"
    with closing(sqlite3.connect(file)) as raw:
        tables = "SELECT rootpage FROM sqlite_schema WHERE tbl_name != 'alembic_version'"
        pages = [page for (page,) in raw.execute(tables)]
    with file.open("r+b") as stored:
        for page in pages:
            stored.seek((page - 1) * 4096)
            stored.write(b"\xff" * 64)
    said = CliRunner().invoke(app, command.split()).exception
    assert isinstance(said, SommelierError) and str(said).startswith(f"{file} is damaged")


async def test_the_check_reads_pages_that_no_query_has_needed(tmp_path):
    settings, file = settings_at(tmp_path), tmp_path / "sommelier.db"
    await check_database(settings)
    assert not file.exists()
    await start(settings)
    with closing(sqlite3.connect(file)) as raw:
        pages = [page for (page,) in raw.execute("SELECT rootpage FROM sqlite_schema") if page]
    sound = file.read_bytes()
    for page in pages:
        file.write_bytes(sound[: (page - 1) * 4096] + bytes(4096) + sound[page * 4096 :])
        assert "is damaged" in await failure(check_database(settings))


async def test_a_lock_and_a_failing_write_are_named_with_their_remedies(tmp_path):
    settings, file = settings_at(tmp_path), tmp_path / "sommelier.db"
    await start(settings)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert (await failure(write(settings))).startswith(f"{file} is locked by another program")
    for pragma in ("PRAGMA max_page_count=1", "PRAGMA query_only=ON"):
        said = await failure(write(settings, pragma))
        assert said.startswith(f"Cannot write to {file}") and "Make room" in said
