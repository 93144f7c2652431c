"""One process owns the queue. Two would each answer what the other had left unfinished."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import event
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from generation.errors import SommelierError

_ADVISORY_LOCK = 0x534F4D4D
_LOCK_NOT_AVAILABLE = "55P03"
_SECONDS_BETWEEN_PINGS = 0.25


@contextmanager
def own_the_queue(database: AsyncEngine, home: Path) -> Iterator[None]:
    """Enter before the first connection. Raises SommelierError if another bot has the queue."""
    taken = f"Sommelier is already running on {home}, or on its database."

    def lock_session(connection: Any, _record: object) -> None:
        cursor = connection.cursor()
        try:
            # The wait is for a session of our own that the server is still closing.
            cursor.execute("SET LOCAL lock_timeout = '2s'")
            cursor.execute(f"SELECT pg_advisory_lock({_ADVISORY_LOCK})")
        except Exception as error:
            if getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise SommelierError(taken) from None
            raise
        connection.commit()

    locks = [home / "run.lock"]
    if database.dialect.name == "sqlite":  # two home folders can name one file
        file = Path(str(database.url.database)).resolve()
        locks += [file.with_name(f"{file.name}.lock")] * file.parent.is_dir()
    else:
        # PostgreSQL's lock ends with its session. Every new connection takes it again before any
        # query, so the bot can never touch the queue without it.
        event.listen(database.sync_engine, "connect", lock_session)
    with ExitStack() as stack:
        try:
            for path in locks:
                stack.enter_context(FileLock(path, blocking=False))
        except Timeout:
            raise SommelierError(taken) from None
        yield


async def keep_owning(database: AsyncEngine) -> None:
    """Reconnects as soon as a restarted server is back, and so takes the lock again. Raises
    SommelierError if another bot has got there first."""
    if database.dialect.name == "sqlite":
        await asyncio.Event().wait()
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_PINGS)
        with suppress(SQLAlchemyError):
            async with database.connect():  # the pool pings
                pass
