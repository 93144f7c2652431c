"""Calls to Slack, each with its workspace's token, and what Slack's errors mean."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.chat.messages import PostGone, Unreachable
from bot.config import Settings
from generation.errors import SommelierError

PLATFORM = "slack"
_PASSING_TROUBLE = {
    *("ratelimited", "rate_limited", "request_timeout"),
    *("internal_error", "fatal_error", "service_unavailable"),
}


class SlackApi:
    def __init__(self, settings: Settings) -> None:
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30))
        # Not the default handler as well: it repeats a call that may have got through.
        self._handlers: list[Any] = [AsyncRateLimitErrorRetryHandler(max_retry_count=3)]
        self.client = AsyncWebClient(
            base_url=settings.slack.api_url.rstrip("/") + "/",
            session=self._session,
            retry_handlers=self._handlers,
        )
        self._lines: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = WeakValueDictionary()

    async def close(self) -> None:
        await self._session.close()

    async def call(self, token: str, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Calls under one rate limit wait in line, so that only one at a time is told to wait."""
        limit = (token, method, arguments["channel"] if method == "chat_postMessage" else "")
        try:
            async with self._lines.setdefault(limit, asyncio.Lock()):
                answer: AsyncSlackResponse = await getattr(self.client, method)(
                    token=token, **arguments
                )
                return answer
        except SlackApiError as error:
            response = error.response
            reason = response["error"] if getattr(response, "status_code", 0) == 200 else None
            if reason == "message_not_found":
                raise PostGone from None
            if reason and reason not in _PASSING_TROUBLE:
                raise Unreachable(reason) from None
            raise

    async def respond(self, response_url: str, message: dict[str, Any]) -> None:
        hook = AsyncWebhookClient(
            response_url, session=self._session, retry_handlers=self._handlers
        )
        status = (await hook.send_dict(message)).status_code
        if status != 200:
            passing = status == 429 or status >= 500
            raise (ConnectionError if passing else Unreachable)(f"Slack answered {status}")

    async def check(self, variable: str, token: str) -> AsyncSlackResponse:
        """Given a wrong token, the socket client would retry for ever without a word."""
        try:
            if variable == "SLACK_APP_TOKEN":
                return await self.call(token, "apps_connections_open", app_token=token)
            return await self.call(token, "auth_test")
        except Unreachable as error:
            raise SommelierError(f"Slack refused {variable}: {error}.") from None
