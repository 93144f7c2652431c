"""Starts a worker on loopback, restarts it if it dies, and takes it down with the bot."""

import asyncio
import logging
import os
import secrets
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.config import Settings

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 30.0


@asynccontextmanager
async def local_worker(settings: Settings) -> AsyncIterator[tuple[str, str]]:
    """Yields its address and token. The bot owns the socket, so calls made while the worker is
    starting or restarting wait there instead of failing."""
    token = secrets.token_urlsafe()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        supervisor = asyncio.create_task(_supervise(listener, token, settings))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", token
        finally:
            supervisor.cancel()
            with suppress(asyncio.CancelledError):
                await supervisor


async def _supervise(listener: socket.socket, token: str, settings: Settings) -> None:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SLACK", "DISCORD"))
    } | {
        "SOMMELIER_HOME": str(settings.home),
        "SOMMELIER_WORKER__TOKEN": token,
        "SOMMELIER_WRITING": settings.writing.model_dump_json(),
    }
    pause = 0.0
    while True:
        started = time.monotonic()
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bot.worker.child", str(listener.fileno())),
            stdin=asyncio.subprocess.PIPE,  # closes when the bot dies, however it dies
            stdout=sys.stderr,
            pass_fds=[listener.fileno()],
            env=environment,
            process_group=0,  # Ctrl-C is for the bot, which still needs the worker to finish up
        )
        try:
            status = await worker.wait()
        finally:
            if worker.returncode is None:
                worker.kill()
                await worker.wait()
        pause = min(2 * pause + 0.2, _LONGEST_PAUSE) if time.monotonic() - started < 60 else 0.0
        log.warning("The worker stopped with status %s. Starting another.", status)
        await asyncio.sleep(pause)
