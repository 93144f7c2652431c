"""Runs the installed command, as its users do."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bot.config import Settings
from bot.learning.local import with_database
from bot.store.models import ActiveModel
from tests.support.forked import can_fork, run_forked

SOMMELIER = [sys.executable, "-m", "bot"]
_SECONDS_TO_END = 300


def make_home(folder, model):
    settings = Settings().model_copy(update={"home": folder})
    version = settings.model_store.add(model.path, "wine").version

    def activate(database):
        return ActiveModel(database, "wine").activate(version, "test")

    with ThreadPoolExecutor() as thread:  # the caller may be inside an event loop
        thread.submit(with_database, settings, activate).result()
    return folder


def sommelier(*arguments, stdin="", ok=True, **environment):
    """With `IMPATIENT` among the settings, it is a process with nothing imported beforehand."""
    arguments = [*map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    if can_fork(environment):
        done = run_forked(arguments, stdin, environment, _SECONDS_TO_END)
    else:
        done = subprocess.run(
            [*SOMMELIER, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=_SECONDS_TO_END,
            env=environment,
        )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def query(home, sql, *values):
    with closing(sqlite3.connect(home / "sommelier.db", autocommit=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def stored_bytes(home):
    """Of every file in a home folder, free pages and logs included. A model's own files are left
    out, since they never change and hold every word that it knows."""
    files = (f for f in home.rglob("*") if f.is_file() and not f.is_relative_to(home / "models"))
    return b"\0".join(file.read_bytes() for file in files)


async def eventually(check, seconds=90):
    """The first true value of `check`. The limit only ends a test that has already failed."""
    async with asyncio.timeout(seconds):
        while not (value := check()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return value
