"""Slack, over Socket Mode."""

import asyncio
import html
import os
import textwrap
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.config import Settings
from bot.desk import Desk
from bot.messages import Command, Order, Post, Reaction, Reply, Responder
from bot.store.votes import Votes
from generation.errors import SommelierError

_THUMBS: dict[str, Literal[1, -1]] = {"+1": 1, "thumbsup": 1, "-1": -1, "thumbsdown": -1}
_NO_VOTES = "I can't count thumbs here unless I'm invited to the channel."


class SlackChat:
    name = "slack"

    def __init__(self, settings: Settings, desk: Desk, votes: Votes) -> None:
        if not (settings.slack_bot_token and settings.slack_app_token):
            raise SommelierError("Slack needs both SLACK_BOT_TOKEN and SLACK_APP_TOKEN.")
        self._desk, self._votes = desk, votes
        self._app_token = settings.slack_app_token.get_secret_value()
        os.environ.pop("SLACK_CLIENT_ID", None)  # else Bolt switches to OAuth and drops the token
        token = settings.slack_bot_token.get_secret_value()
        app = AsyncApp(token=token, request_verification_enabled=False)  # the socket is the proof
        self._client = app.client
        self._client.base_url = settings.slack.api_url.rstrip("/") + "/"
        self._client.retry_handlers.append(AsyncRateLimitErrorRetryHandler(max_retry_count=3))
        app.command("/sommelier")(self._on_command)
        app.event("reaction_added")(self._on_reaction)
        app.event("reaction_removed")(self._on_reaction)
        self._socket = AsyncSocketModeHandler(app, self._app_token)

    async def connect(self) -> None:
        # Given a wrong token, the socket client would retry for ever without a word.
        checks: dict[str, Callable[[], Awaitable[object]]] = {
            "SLACK_BOT_TOKEN": self._client.auth_test,
            "SLACK_APP_TOKEN": lambda: self._client.apps_connections_open(
                app_token=self._app_token
            ),
        }
        for variable, check in checks.items():
            try:
                await check()
            except SlackApiError as error:
                if not (refusal := _refusal(error)):
                    raise
                raise SommelierError(f"Slack refused {variable}: {refusal}.") from None
        await self._socket.connect_async()

    async def listen(self) -> None:
        await asyncio.Event().wait()  # the socket client runs, and reconnects, by itself

    async def close(self) -> None:
        await self._socket.close_async()

    async def hold_place(self, order: Order, reply: Reply) -> Post | None:
        return await self._post(order.channel, reply)

    async def deliver(self, order: Order, reply: Reply) -> Post | None:
        if order.post:
            try:
                await self._client.chat_update(
                    channel=order.post.channel, ts=order.post.message, **_render(reply)
                )
                return order.post
            except SlackApiError as error:
                if not _refusal(error):
                    raise
        if post := await self._post(order.channel, reply):
            return post
        reply = replace(reply, footer=f"{reply.footer} · {_NO_VOTES}" if reply.footer else "")
        hook = AsyncWebhookClient(order.address["response_url"])
        response = await hook.send(response_type="in_channel", **_render(reply), **_NO_PREVIEWS)
        if response.status_code != 200:
            raise ConnectionError(f"Slack answered {response.status_code}")
        return None

    async def seed(self, post: Post) -> None:
        for name in ("+1", "-1"):
            try:
                await self._client.reactions_add(
                    channel=post.channel, timestamp=post.message, name=name
                )
            except SlackApiError as error:
                if _refusal(error) != "already_reacted":
                    raise

    async def _post(self, channel: str, reply: Reply) -> Post | None:
        """None where we may not post: a DM, or a private or read-only channel."""
        message = {"channel": channel, **_render(reply), **_NO_PREVIEWS}
        try:
            try:
                posted = await self._client.chat_postMessage(**message)
            except SlackApiError as error:
                if _refusal(error) != "not_in_channel":
                    raise
                await self._client.conversations_join(channel=channel)
                posted = await self._client.chat_postMessage(**message)
        except SlackApiError as error:
            if _refusal(error):
                return None
            raise
        return Post(posted["channel"], posted["ts"])

    async def _on_command(self, ack: AsyncAck, command: dict[str, str]) -> None:
        async def privately(reply: Reply) -> None:
            await ack(**_render(reply), response_type="ephemeral")

        async def acknowledge() -> None:
            await ack()

        received = Command(
            platform=self.name,
            key=command["trigger_id"],
            workspace=command["team_id"],
            channel=command["channel_id"],
            user=command["user_id"],
            text=_unescape(command.get("text", "")),
            address={"response_url": command["response_url"]},
        )
        await self._desk.receive(received, Responder(privately, acknowledge))

    async def _on_reaction(self, event: dict[str, Any]) -> None:
        item, emoji = event["item"], event["reaction"]
        thumb, _, tone = emoji.partition("::")
        if item["type"] == "message" and (direction := _THUMBS.get(thumb)):
            reaction = Reaction(
                platform=self.name,
                post=Post(item["channel"], item["ts"]),
                user=event["user"],
                emoji=f"{direction:+}{tone}",  # `thumbsup` and `+1` are one emoji
                direction=direction,
                held=event["type"] == "reaction_added",
                at=float(event["event_ts"]),
            )
            await self._votes.record(reaction)


_NO_PREVIEWS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
_PASSING_TROUBLE = {"ratelimited", "internal_error", "fatal_error", "service_unavailable"}


def _refusal(error: SlackApiError) -> str | None:
    """Slack's reason for saying no, or None if trying again may work."""
    reason = error.response["error"] if error.response.status_code == 200 else None
    return None if reason in _PASSING_TROUBLE else reason


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _render(reply: Reply) -> dict[str, Any]:
    """Only `plain_text` is safe: in `mrkdwn`, even an escaped @here pings."""

    def plain(text: str) -> dict[str, Any]:
        return {"type": "plain_text", "text": text, "emoji": False}

    blocks: list[dict[str, Any]] = [{"type": "section", "text": plain(reply.body)}]
    if reply.title:
        title = textwrap.shorten(reply.title, 150, placeholder="…")
        blocks.insert(0, {"type": "header", "text": plain(title)})
    if reply.footer:
        blocks.append({"type": "context", "elements": [plain(reply.footer)]})
    return {"text": html.escape(reply.body, quote=False), "blocks": blocks}
