"""The bot's one way of calling a worker, near or far."""

import asyncio
import logging
from contextlib import nullcontext
from typing import Any, NamedTuple

import aiohttp
from pydantic import TypeAdapter
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    RetryError,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from generation.artifacts.folder import Listing
from generation.artifacts.lexicon import Lexicon
from generation.errors import SommelierError
from generation.request.feedback import Feedback, Palate, RunState
from generation.request.results import RESULT, Result
from generation.request.tasks import Request

log = logging.getLogger(__name__)

_LISTING = TypeAdapter[Listing](Listing)
_TRIES, _BACK_OFF = 6, wait_exponential(0.1, exp_base=4, max=10)
_TRIES_IN_COMPANY = 2


class Runtime(NamedTuple):
    summary: str
    """How GPT-2 runs there, or why it does not."""
    failure: str | None
    """The reason alone, if it does not."""


class WorkerClient:
    def __init__(self, url: str, token: str, timeout_seconds: float) -> None:
        self._url = url.rstrip("/")
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}"},
            timeout=aiohttp.ClientTimeout(total=timeout_seconds),
            connector=aiohttp.TCPConnector(limit=0),  # the queue is the limit
        )
        self._suspects = asyncio.Lock()

    async def close(self) -> None:
        await self._session.close()

    async def house_model(self) -> str:
        return str((await self._call("GET", "/house"))["version"])

    async def lexicon(self, model: str) -> Lexicon:
        return Lexicon.model_validate(await self._call("GET", f"/models/{model}/lexicon"))

    async def models(self) -> Listing:
        return _LISTING.validate_python(await self._call("GET", "/models"))

    async def fit_palate(self, feedback: Feedback) -> Palate:
        """Tried once, since whoever asks will ask again, with the votes as they are by then."""
        try:
            return Palate.model_validate(
                await self._call_once("POST", "/palates", feedback.model_dump())
            )
        except (TimeoutError, aiohttp.ClientError) as error:
            raise SommelierError(f"The worker did not answer: {error}") from None

    async def start_run(self, name: str, feedback: Feedback) -> None:
        await self._call("PUT", f"/runs/{name}", feedback.model_dump())

    async def run_state(self, name: str) -> RunState:
        return RunState.model_validate(await self._call("GET", f"/runs/{name}"))

    async def cancel_run(self, name: str) -> None:
        await self._call("DELETE", f"/runs/{name}")

    async def is_healthy(self, seconds: float) -> bool:
        try:
            async with asyncio.timeout(seconds):
                return bool((await self._call_once("GET", "/health"))["stalled_seconds"] < seconds)
        except TimeoutError, aiohttp.ClientError:
            return False

    async def runtime(self) -> Runtime:
        health = await self._call("GET", "/health")
        return Runtime(health.get("runtime") or "", health.get("gpt2_failure"))

    async def write(self, model: str, request: Request) -> Result:
        body = request.model_dump()
        return RESULT.validate_python(await self._call("POST", f"/models/{model}/reviews", body))

    async def _call(self, method: str, path: str, body: object = None) -> Any:
        """Every call is safe to repeat, so one that a restart cut off is made again."""
        attempts = AsyncRetrying(
            retry=retry_if_exception_type(aiohttp.ClientError),
            stop=stop_after_attempt(_TRIES),
            wait=_pause,
        )
        try:
            async for attempt in attempts:
                # A call that keeps being cut off may be what crashes the worker. Suspects go one
                # at a time, so that it cannot use up the others' tries.
                is_suspect = attempt.retry_state.attempt_number > _TRIES_IN_COMPANY
                with attempt:
                    async with self._suspects if is_suspect else nullcontext():
                        return await self._call_once(method, path, body)
        except TimeoutError:
            raise SommelierError("The worker took too long. Try again in a moment.") from None
        except RetryError:
            raise SommelierError("The worker is not answering. Its log may say why.") from None

    async def _call_once(self, method: str, path: str, body: object = None) -> Any:
        async with self._session.request(method, self._url + path, json=body) as response:
            if response.status in (400, 401, 422):
                raise SommelierError((await response.json())["error"])
            response.raise_for_status()
            return await response.json()


def _pause(call: RetryCallState) -> float:
    error = call.outcome and call.outcome.exception()
    log.warning("The worker did not answer: %s", error)
    # A call that was cut off had reached a worker, so there is no outage to wait out.
    was_cut_off = isinstance(error, aiohttp.ServerDisconnectedError)
    return min(_BACK_OFF(call), 1) if was_cut_off else _BACK_OFF(call)
