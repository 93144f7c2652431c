"""The database as a file: copying it for a backup, and finding one that was misplaced."""

import os
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import URL

from generation.errors import SommelierError


def bring_home(path: Path) -> None:
    """Up to release 0.2, a path with a `?` in it was cut off there, outside the home folder."""
    stray = Path(str(path).partition("?")[0])
    if stray == path or path.exists() or not stray.is_file():
        return
    with suppress(sqlite3.DatabaseError):  # some other file
        with closing(sqlite3.connect(stray)) as database:  # closing folds its log into it
            database.execute("SELECT count(*) FROM alembic_version, house_models, requests")
        if Path(f"{stray}-wal").exists():
            raise SommelierError(
                f"The database is at {stray}, and in use. Stop the older bot first."
            )
        stray.move(path)


def copy_database(url: URL, folder: Path) -> None:
    if url.get_backend_name() == "sqlite":
        if not Path(str(url.database)).exists():
            raise SommelierError(f"There is no database at {url.database}. Check SOMMELIER_HOME.")
        with closing(sqlite3.connect(str(url.database))) as live:
            try:
                live.execute("VACUUM INTO ?", [str(folder / "sommelier.db")])
            except sqlite3.Error as error:
                raise SommelierError(
                    f"Cannot copy {url.database} to {folder.parent}: {error}. "
                    "Check the free space there, and try again."
                ) from None
        return
    # Other users of the machine can read a command's arguments.
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    done = subprocess.run(
        [
            "pg_dump",
            "--format=custom",
            f"--file={folder / 'sommelier.dump'}",
            f"--dbname={address}",
        ],
        env=os.environ | ({"PGPASSWORD": url.password} if url.password else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SommelierError(f"Cannot copy the database: {done.stderr.strip()}")
