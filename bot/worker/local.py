"""Starts a worker on loopback, restarts it if it dies or hangs, and takes it down with the bot."""

import asyncio
import logging
import os
import secrets
import socket
import sys
import time
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from tenacity import retry, retry_if_result, wait_exponential

from bot.config import Settings
from bot.worker.client import WorkerClient

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 3.0
_SECONDS_TO_START = _SECONDS_OF_A_GOOD_RUN = 60


@asynccontextmanager
async def connect_worker(settings: Settings) -> AsyncIterator[WorkerClient]:
    """To the one at `worker.url`, or else to one of our own."""
    async with AsyncExitStack() as stack:
        if url := settings.worker.url:
            client = WorkerClient(url, settings.worker.secret(), settings.worker.timeout_seconds)
            stack.push_async_callback(client.close)
        else:
            # We own the socket, so calls made while the worker is starting wait instead of failing.
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
            url, token = f"http://127.0.0.1:{listener.getsockname()[1]}", secrets.token_urlsafe()
            client = WorkerClient(url, token, settings.worker.timeout_seconds)
            stack.push_async_callback(client.close)
            supervisor = asyncio.create_task(_supervise(listener, token, client, settings))
            stack.push_async_callback(asyncio.wait, [supervisor])
            stack.callback(supervisor.cancel)
        yield client


async def _kill_if_hung(worker: Process, client: WorkerClient, seconds: float) -> None:
    await client.is_healthy(_SECONDS_TO_START)
    misses = 0
    while misses < 2:  # one may be our own doing: a laptop that slept, or a stale connection
        await asyncio.sleep(seconds / 10)
        misses = 0 if await client.is_healthy(seconds / 2) else misses + 1
    log.warning("The worker has hung.")
    worker.kill()


async def _supervise(
    listener: socket.socket, token: str, client: WorkerClient, settings: Settings
) -> None:
    environment = (
        {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLACK", "DISCORD"))
        }
        | settings.for_child()
        | {"SOMMELIER_WORKER__TOKEN": token}
    )

    @retry(
        retry=retry_if_result(lambda seconds: seconds < _SECONDS_OF_A_GOOD_RUN),
        wait=wait_exponential(0.2, max=_LONGEST_PAUSE),
    )
    async def run_worker() -> float:
        """Returns how long it lived. Only those that die young are followed by a pause."""
        started = time.monotonic()
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bot.worker.child", str(listener.fileno())),
            stdin=asyncio.subprocess.PIPE,  # closes when the bot dies, however it dies
            stdout=sys.stderr,
            pass_fds=[listener.fileno()],
            env=environment,
            process_group=0,  # Ctrl-C is for the bot, which still needs the worker to finish up
        )
        watch = asyncio.create_task(_kill_if_hung(worker, client, settings.worker.hang_seconds))
        try:
            status = await worker.wait()
        finally:
            watch.cancel()
            if worker.returncode is None:
                worker.kill()
                await worker.wait()
        log.warning("The worker stopped with status %s. Starting another.", status)
        return time.monotonic() - started

    while True:
        await run_worker()
