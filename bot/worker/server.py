"""The worker's API on aiohttp."""

import logging
import os
import threading
import time

from aiohttp import web

from bot.config import Settings
from bot.worker.api import Api

log = logging.getLogger(__name__)


def worker_app(settings: Settings, exit_if_hung: bool = False) -> web.Application:
    """A thread that is stuck cannot be stopped, but a supervisor can start another process."""
    api = Api(settings)

    async def answer(call: web.Request) -> web.Response:
        authorization = call.headers.get("Authorization", "")
        status, json = await api.answer(call.method, call.path, authorization, call.read)
        return web.json_response(text=json, status=status)

    def watch() -> None:
        while api.is_healthy:
            time.sleep(1)
        log.critical("A step has stalled, so the worker is exiting.")
        os._exit(1)

    if exit_if_hung:
        threading.Thread(target=watch, daemon=True).start()
    app = web.Application(client_max_size=2**24)
    app.router.add_route("*", "/{path:.*}", answer)
    return app
