"""The worker's API on Ray Serve. `deploy/ray.yaml` sets its replicas and their GPUs."""

import os
import sys

if sys.version_info >= (3, 15):
    raise ImportError(
        "Ray has no build for Python 3.15, so the ray extra installs nothing there. "
        "Run the cluster on 3.14: make install PYTHON=python3.14"
    )

from ray import serve
from starlette.requests import Request
from starlette.responses import Response

from bot.config import load_settings
from bot.worker.api import Api


class Worker:
    def __init__(self) -> None:
        os.umask(0o077)
        self._api = Api(load_settings())

    async def __call__(self, call: Request) -> Response:
        authorization = call.headers.get("Authorization", "")
        status, json = await self._api.answer(call.method, call.url.path, authorization, call.body)
        return Response(json, status, media_type="application/json")

    def check_health(self) -> None:
        """Ray replaces a replica for which this raises."""
        if not self._api.is_healthy:
            raise RuntimeError("A step has stalled.")


app = serve.deployment(Worker, max_ongoing_requests=16).bind()
