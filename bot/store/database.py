"""Opens the database, of either kind, and brings its schema up to date."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, ColumnElement, Connection, Table, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from bot.config import Settings
from bot.store.failures import damaged, explain
from bot.store.files import bring_home
from bot.store.ownership import own_the_queue
from generation.errors import SommelierError
from migrations import latest_revision


@asynccontextmanager
async def open_database(settings: Settings, as_bot: bool = False) -> AsyncIterator[AsyncEngine]:
    """Only one process at a time may open it as the bot, which owns the queue."""
    async with AsyncExitStack() as stack:
        engine = await stack.enter_async_context(open_unmigrated(settings))
        if as_bot:
            stack.enter_context(own_the_queue(engine, settings.home))
        with FileLock(settings.home / "migration.lock"):
            async with engine.begin() as connection:
                if not await connection.run_sync(_is_up_to_date):
                    await connection.run_sync(_migrate)
        if is_sqlite(engine):
            await engine.dispose()  # that connection has foreign keys off
        yield engine


@asynccontextmanager
async def open_unmigrated(settings: Settings) -> AsyncIterator[AsyncEngine]:
    """A failure of the database, anywhere in the block, becomes one line with the remedy."""
    if not settings.database.url:
        bring_home(settings.home / "sommelier.db")
    engine = _engine(database_url(settings))
    try:
        yield engine
    except SQLAlchemyError as error:
        raise SommelierError(explain(error, engine.url)) from None
    finally:
        await engine.dispose()


def database_url(settings: Settings) -> URL:
    if not settings.database.url:  # built from parts, since a path may hold ? or %
        return URL.create("sqlite+aiosqlite", database=str(settings.home / "sommelier.db"))
    with suppress(ArgumentError, ValueError):
        url = make_url(settings.database.url)
        if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername in ("sqlite", "sqlite+aiosqlite") and (url.database or ":")[0] != ":":
            return url.set(drivername="sqlite+aiosqlite")
    raise SommelierError(
        "database.url must look like sqlite:////path/to/sommelier.db or postgresql://host/name"
    )


def _engine(url: URL) -> AsyncEngine:
    def read_json(stored: str) -> object:
        try:
            return json.loads(stored)
        except ValueError:
            raise SommelierError(damaged(url, "a stored value is garbled")) from None

    try:
        # One connection. SQLite has one writer at a time, and queueing beats polling for its
        # lock; in either database, running totals are safe only while transactions take turns.
        engine = create_async_engine(
            url,
            pool_size=1,
            max_overflow=0,
            pool_pre_ping=url.get_backend_name() != "sqlite",
            hide_parameters=True,  # errors are logged, and parameters hold reply addresses
            json_deserializer=read_json,
        )
    except ImportError:
        raise SommelierError(
            "PostgreSQL needs the postgres extra: pip install '.[postgres]'"
        ) from None
    if is_sqlite(engine):
        event.listen(engine.sync_engine, "connect", _configure_sqlite)
    return engine


def is_sqlite(database: AsyncEngine | AsyncConnection | Connection) -> bool:
    return database.dialect.name == "sqlite"


def upsert(table: Table, on_sqlite: bool) -> sqlite.Insert | postgresql.Insert:
    """An insert that can be told what to do on a conflict."""
    return sqlite.insert(table) if on_sqlite else postgresql.insert(table)


def unindexed(text_column: ColumnElement[str]) -> ColumnElement[str]:
    """The same value, but a query planner cannot use its index. For a column that nearly all rows
    share, whose index SQLite would prefer to the one that gives the rows in the order wanted."""
    return text_column.concat("")


def _configure_sqlite(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


def _is_up_to_date(connection: Connection) -> bool:
    return inspect(connection).has_table("alembic_version") and (
        connection.scalar(text("SELECT version_num FROM alembic_version")) == latest_revision()
    )


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    # sqlite3 begins no transaction for schema changes, and a kill would leave half of them.
    # Foreign keys go off first, or rebuilding a table would delete the rows that point to it.
    if is_sqlite(connection):
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.exec_driver_sql("BEGIN")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise SommelierError(f"A newer Sommelier wrote this database. {error}") from None


async def flush_log(database: AsyncEngine) -> None:
    """What is deleted lingers in SQLite's write-ahead log until that is emptied."""
    if not is_sqlite(database):
        return
    async with database.connect() as connection:
        waits = await connection.scalar(text("PRAGMA busy_timeout"))
        await connection.exec_driver_sql("PRAGMA busy_timeout=0")  # a long export must not stall us
        try:
            await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            await connection.exec_driver_sql(f"PRAGMA busy_timeout={waits}")
