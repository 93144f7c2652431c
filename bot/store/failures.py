"""Puts a failure of the database into one line, which names the file and the remedy."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from generation.errors import SommelierError

log = logging.getLogger(__name__)

# By the start of SQLite's name for an error, or of PostgreSQL's SQLSTATE.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX00")
_LOCKED = ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03", "40P01")
_UNWRITABLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "53100", "58030", "25006", "42501")


def explain(error: SQLAlchemyError, url: URL) -> str:
    cause = getattr(error, "orig", None) or error
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    # Only the start, since the rest may quote what is stored.
    said = str(cause).partition("\n")[0].partition(" with text ")[0]
    if code.startswith(_DAMAGE) or said.startswith("Could not decode"):
        return damaged(url, said)
    if code.startswith(_LOCKED):
        return f"{name_of(url)} is locked by another program. Close that program, and try again."
    if code.startswith(_UNWRITABLE):
        return (
            f"Cannot write to {name_of(url)} ({said}). "
            "Make room on its disk, check that you may write to it, and try again."
        )
    return f"Cannot use {name_of(url)} ({said}). Check database.url, and run: sommelier doctor"


@contextmanager
def logged(url: URL) -> Iterator[None]:
    """For work that nobody waits for, and that reading back will make good."""
    try:
        yield
    except SQLAlchemyError as error:
        log.error("%s", explain(error, url))


def log_failure(outcome: str, error: Exception, url: URL) -> None:
    """Only an error that nobody foresaw gets a traceback."""
    if isinstance(error, SQLAlchemyError):
        log.error("%s %s", outcome, explain(error, url))
    elif isinstance(error, SommelierError):
        log.error("%s %s", outcome, error)
    else:
        log.error("%s", outcome, exc_info=error)


def damaged(url: URL, finding: str) -> str:
    return f"{name_of(url)} is damaged ({finding}). Restore it from a backup: see docs/running.md."


def name_of(url: URL) -> str:
    """Without its user or options, which may hold a password."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return f"PostgreSQL's database {url.database or ''} on {url.host or 'the default host'}"
