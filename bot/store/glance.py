"""Reads the active models straight from SQLite's file, for a command that needs nothing else of
the database. Importing SQLAlchemy takes longer than the rest of a Markov pour."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from migrations import latest_revision

_ACTIVE = (
    "SELECT corpus, model FROM activations "
    "WHERE id IN (SELECT max(id) FROM activations GROUP BY corpus)"
)
_IS_SETTLED = "SELECT 1 FROM alembic_version, house_models WHERE version_num = ? AND model = ?"


def glance_at_active_models(file: Path, house: str) -> dict[str, str] | None:
    """By corpus. None if it takes `open_database`: to make or migrate the tables, to record a new
    house model, or to explain a fault."""
    address = f"{file.absolute().as_uri()}?mode=rw"  # which does not make a missing file
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        if database.execute(_IS_SETTLED, (latest_revision(), house)).fetchone():
            return dict(database.execute(_ACTIVE))
    return None
