"""`sommelier run` as a real process."""

import asyncio
import os
from contextlib import asynccontextmanager

import psutil

from tests.support.forked import Forked, can_fork
from tests.support.home import SOMMELIER


@asynccontextmanager
async def running_bot(home, *platforms, show_log=True, **settings):
    environment = os.environ | {"SOMMELIER_HOME": str(home)}
    for platform in platforms:
        environment |= platform.environment
    with (home / "log").open("a") as log:
        if can_fork(environment | settings):
            bot = await asyncio.to_thread(Forked, ["run"], environment | settings, log)
        else:
            bot = await asyncio.create_subprocess_exec(
                *SOMMELIER, "run", env=environment | settings, stdout=log, stderr=log
            )
    try:
        yield bot
    finally:
        if bot.returncode is None:
            bot.terminate()
        await bot.wait()
        if show_log:
            print((home / "log").read_text())


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def sabotage(folder, code):
    """Settings under which every `python -m` that the bot starts runs `code` first. Not while
    `site` is imported, when Python 3.15 is not yet ready for extension modules."""
    (folder / "sabotage.py").write_text(code)
    (folder / "sitecustomize.py").write_text(
        "import runpy\n"
        "run = runpy._run_module_as_main\n"
        "runpy._run_module_as_main = lambda *given: (__import__('sabotage'), run(*given))\n"
    )
    return {"PYTHONPATH": str(folder)}
