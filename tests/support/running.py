"""`sommelier run` as a real process."""

import asyncio
import os
from contextlib import asynccontextmanager

from tests.support.home import SOMMELIER


@asynccontextmanager
async def running_bot(home, *platforms, **settings):
    environment = os.environ | {"SOMMELIER_HOME": str(home)}
    for platform in platforms:
        environment |= platform.environment
    with (home / "log").open("a") as log:
        bot = await asyncio.create_subprocess_exec(
            *SOMMELIER, "run", env=environment | settings, stdout=log, stderr=log
        )
    try:
        yield bot
    finally:
        if bot.returncode is None:
            bot.terminate()
        await bot.wait()
        print((home / "log").read_text())
