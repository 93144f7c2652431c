"""The bot's one way of calling a worker, near or far."""

import asyncio
import logging
from typing import Any

import aiohttp

from generation.errors import SommelierError
from generation.lexicon import Lexicon
from generation.request import Request, Review

log = logging.getLogger(__name__)

_PAUSES = (0.1, 0.5, 2, 5, 10)


class WorkerClient:
    def __init__(self, url: str, token: str, timeout_seconds: float) -> None:
        self._url = url.rstrip("/")
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}"},
            timeout=aiohttp.ClientTimeout(total=timeout_seconds),
            connector=aiohttp.TCPConnector(limit=0),  # the queue is the limit
        )

    async def close(self) -> None:
        await self._session.close()

    async def house_model(self) -> str:
        return str((await self._call("GET", "/house"))["version"])

    async def lexicon(self, model: str) -> Lexicon:
        return Lexicon.model_validate(await self._call("GET", f"/models/{model}/lexicon"))

    async def write(self, model: str, request: Request) -> Review:
        body = request.model_dump()
        return Review.model_validate(await self._call("POST", f"/models/{model}/reviews", body))

    async def _call(self, method: str, path: str, body: object = None) -> Any:
        """Every call is safe to repeat, so one that a restart cut off is made again."""
        for pause in (*_PAUSES, None):
            try:
                async with self._session.request(method, self._url + path, json=body) as response:
                    if response.status in (400, 401, 422):
                        raise SommelierError((await response.json())["error"])
                    response.raise_for_status()
                    return await response.json()
            except TimeoutError:
                raise SommelierError("The worker took too long. Try again in a moment.") from None
            except aiohttp.ClientError as error:
                log.warning("The worker did not answer: %s", error)
                if pause:
                    await asyncio.sleep(pause)
        raise SommelierError("The worker is not answering. Its log may say why.")
