"""The worker's HTTP API, apart from any server. It holds no chat data and no queue: a lost call is
simply made again."""

import asyncio
import hmac
import json
import os
import socket
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import to_json

from bot.config import Settings
from bot.worker.fitting import PalateFitting
from bot.worker.pool import WriterPool
from bot.worker.runs import Runs
from generation.artifacts.folder import LEXICON
from generation.errors import SommelierError
from generation.request.feedback import Feedback
from generation.request.tasks import REQUEST


class Answer(NamedTuple):
    status: int
    json: str


class Api:
    def __init__(self, settings: Settings) -> None:
        self._credentials = f"Bearer {settings.worker.secret()}".encode()
        self._model_store, self._hang_seconds = settings.model_store, settings.worker.hang_seconds
        self._pool = WriterPool(self._model_store, settings.writing.options())
        self._runs = Runs(settings)
        self._palates = PalateFitting(settings.home / "models")

    @property
    def is_healthy(self) -> bool:
        return self._pool.stalled_seconds < self._hang_seconds

    async def answer(
        self, method: str, path: str, authorization: str, body: Callable[[], Awaitable[bytes]]
    ) -> Answer:
        """The body is read only for a caller that has the token."""
        if (method, path) == ("GET", "/healthz"):
            return Answer(200 if self.is_healthy else 503, json.dumps({"ok": self.is_healthy}))
        if not hmac.compare_digest(authorization.encode(errors="replace"), self._credentials):
            return _error(401, "The worker refused the token. Check SOMMELIER_WORKER__TOKEN.")
        try:
            found = await self._route([method, *path.strip("/").split("/")], await body())
        except SommelierError as error:
            return _error(422, str(error))
        except ValidationError as error:
            return _error(400, f"The worker cannot read the request: {error.errors()[0]['msg']}")
        return Answer(200, found) if found else _error(404, "The worker has no such address.")

    async def _route(self, call: list[str], body: bytes) -> str | None:
        match call:
            case ["POST", "models", version, "reviews"]:
                writing = self._pool.submit(version, REQUEST.validate_json(body))
                try:
                    return (await asyncio.wrap_future(writing)).model_dump_json()
                except SommelierError:
                    raise
                except Exception:
                    self._model_store.open(version)  # names a file damaged since it was loaded
                    raise
            case ["GET", "models", version, "lexicon"]:
                return (self._model_store.open(version).path / LEXICON).read_text(encoding="utf-8")
            case ["GET", "models"]:
                return to_json(await asyncio.to_thread(self._model_store.listing)).decode()
            case ["POST", "palates"]:
                return await self._palates.fit(Feedback.model_validate_json(body))
            case ["GET", "house"]:
                return json.dumps({"version": self._model_store.house_version})
            case ["GET", "health"]:
                state = {
                    "stalled_seconds": self._pool.stalled_seconds,
                    "taken": {**self._pool.taken},
                    "runtime": self._pool.runtime,
                    "gpt2_failure": self._pool.gpt2_failure,
                }
                return json.dumps(state | {"host": socket.gethostname(), "process": os.getpid()})
            case ["GET", "runs", name]:
                return self._runs.state(name).model_dump_json()
            case ["PUT", "runs", name]:
                self._runs.start(name, Feedback.model_validate_json(body))
                return "{}"
            case ["DELETE", "runs", name]:
                self._runs.cancel(name)
                return "{}"
        return None


def _error(status: int, message: str) -> Answer:
    return Answer(status, json.dumps({"error": message}))
