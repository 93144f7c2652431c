"""Opens the database, brings its schema up to date, and hashes people's ids."""

import hmac
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import Connection, Table, event, func, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from bot.config import Settings
from generation.errors import SommelierError

_BOT_LOCK = 0x534F4D4D


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[AsyncEngine]:
    engine = _engine(settings.database_url)
    try:
        try:
            with FileLock(settings.home / "migration.lock"):
                async with engine.begin() as connection:
                    await connection.run_sync(_migrate)
                await engine.dispose()  # that connection has foreign keys off
        except CommandError as error:
            raise SommelierError(f"A newer Sommelier wrote this database. {error}") from None
        except SQLAlchemyError as error:
            raise SommelierError(f"Cannot open the database: {error.args[0]}") from None
        yield engine
    finally:
        await engine.dispose()


def _engine(address: str) -> AsyncEngine:
    kind = re.match(r"(sqlite)(?:\+aiosqlite)?:///[^:]|(postgres)(?:ql)?(?:\+psycopg)?://", address)
    if not kind:
        raise SommelierError(
            "database.url must look like sqlite:////path/to/sommelier.db or postgresql://host/name"
        )
    try:
        # One connection. SQLite has one writer at a time, and queueing beats polling for its
        # lock; in either database, running totals are safe only while transactions take turns.
        engine = create_async_engine(
            make_url(address).set(
                drivername="sqlite+aiosqlite" if kind[1] else "postgresql+psycopg"
            ),
            pool_size=1,
            max_overflow=0,
            pool_pre_ping=not kind[1],
            hide_parameters=True,  # errors are logged, and parameters hold reply addresses
        )
    except ImportError:
        raise SommelierError(
            "PostgreSQL needs the postgres extra: pip install '.[postgres]'"
        ) from None
    except ValueError:
        raise SommelierError("database.url has a port that is not a number.") from None
    if kind[1]:
        event.listen(engine.sync_engine, "connect", _configure_sqlite)
    return engine


def is_sqlite(database: AsyncEngine | AsyncConnection | Connection) -> bool:
    return database.dialect.name == "sqlite"


def upsert(table: Table, on_sqlite: bool) -> sqlite.Insert | postgresql.Insert:
    """An insert that can be told what to do on a conflict."""
    return sqlite.insert(table) if on_sqlite else postgresql.insert(table)


def _configure_sqlite(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


def _migrate(connection: Connection) -> None:
    # sqlite3 begins no transaction for schema changes, and a kill would leave half of them.
    # Foreign keys go off first, or rebuilding a table would delete the rows that point to it.
    if is_sqlite(connection):
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.exec_driver_sql("BEGIN")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    command.upgrade(config, "head")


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


@asynccontextmanager
async def only_bot(settings: Settings) -> AsyncIterator[None]:
    """One process owns the queue. Two would each answer what the other had left unfinished."""
    taken = SommelierError(f"Sommelier is already running on {settings.home}, or on its database.")
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(FileLock(settings.home / "run.lock", blocking=False))
        except Timeout:
            raise taken from None
        if not is_sqlite(engine := _engine(settings.database_url)):
            stack.push_async_callback(engine.dispose)
            holding = engine.execution_options(isolation_level="AUTOCOMMIT").connect()
            try:
                connection = await stack.enter_async_context(holding)
            except SQLAlchemyError as error:
                raise SommelierError(f"Cannot open the database: {error.args[0]}") from None
            if not await connection.scalar(select(func.pg_try_advisory_lock(_BOT_LOCK))):
                raise taken
        yield


class Pseudonyms:
    """The key is kept beside the database, so that a copy of the database names nobody."""

    def __init__(self, home: Path) -> None:
        path = home / "people.key"
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(32))
        self._key = path.read_bytes()

    def of(self, platform: str, user: str) -> str:
        return hmac.digest(self._key, f"{platform}:{user}".encode(), "sha256").hex()[:32]
