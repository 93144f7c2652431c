"""Connects to Slack, and posts there."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.chat.messages import Destination, Post, Reply, Thumbs, Unreachable
from bot.chat.slack import events, home, web
from bot.chat.slack.api import PLATFORM, SlackApi
from bot.chat.slack.blocks import render
from bot.chat.slack.installations import Installations
from bot.commands.router import Router
from bot.commands.services import Services
from bot.commands.welcome import Welcomer
from bot.config import Settings
from bot.store.slack_tokens import encrypt_plain_tokens
from generation.errors import SommelierError

_SECONDS_TO_CHECK = 5
_MAY_BE_A_REPEAT = "Only you can see this, as I couldn't tell whether it had reached the channel."


def check_secrets(settings: Settings) -> None:
    if not (
        settings.slack_bot_token or (settings.slack_client_id and settings.slack_client_secret)
    ):
        raise SommelierError(
            "Slack needs SLACK_BOT_TOKEN, or SLACK_CLIENT_ID and SLACK_CLIENT_SECRET for OAuth."
        )
    if not (settings.slack_app_token or settings.slack_signing_secret):
        raise SommelierError(
            "Slack needs SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )


class SlackChat:
    name = PLATFORM

    def __init__(self, settings: Settings, router: Router, bot: Services) -> None:
        check_secrets(settings)
        self._posting = WeakValueDictionary[str, asyncio.Lock]()
        self._settings, self._database = settings, bot.database
        self._api, self._open = SlackApi(settings), AsyncExitStack()
        client_id = settings.slack_client_id if settings.slack_client_secret else None
        welcomer = Welcomer(bot, PLATFORM, self.tell)  # Slack posts to a channel as to a user
        self._installations = Installations(bot, self._api, client_id, welcomer)
        self._call = self._installations.call
        self._first_check: asyncio.Task[None] | None = None
        for name in ("SLACK_BOT_TOKEN", "SLACK_CLIENT_ID"):
            os.environ.pop(name, None)  # else Bolt would act on them by itself
        secret = None if settings.slack_app_token else settings.slack_signing_secret
        self._app = AsyncApp(
            client=self._api.client,
            authorize=self._installations,  # type: ignore[arg-type]  # Bolt takes None for "unknown"
            signing_secret=secret.get_secret_value() if secret else None,
            request_verification_enabled=bool(secret),  # a socket is its own proof
        )
        events.listen_to(self._app, self._api, self._installations, router, bot.votes)
        home.greet_in(self._app, self._installations, welcomer, bot)

    async def connect(self, on_fresh_connection: Callable[[], None]) -> None:
        settings = self._settings
        await self._open.aclose()  # what an earlier attempt left
        await encrypt_plain_tokens(self._database, self._installations.cipher.encrypt)
        if settings.slack_bot_token:
            await self._installations.open_home(settings.slack_bot_token.get_secret_value())
        if runner := await web.serve(
            settings, self._app, self._api, self._installations, self._database
        ):
            self._open.push_async_callback(runner.cleanup)
        # Before any queued request is answered, unless there are too many workspaces to wait for.
        self._first_check = asyncio.create_task(self._installations.check())
        self._open.callback(self._first_check.cancel)
        await asyncio.wait([self._first_check], timeout=_SECONDS_TO_CHECK)
        if settings.slack_app_token:
            await self._open_socket(
                settings.slack_app_token.get_secret_value(), on_fresh_connection
            )
        else:
            on_fresh_connection()

    async def _open_socket(self, token: str, on_hello: Callable[[], None]) -> None:
        async def on_message(_client: object, message: dict[str, Any], _raw: object) -> None:
            if message.get("type") == "hello":
                on_hello()

        await self._api.check("SLACK_APP_TOKEN", token)
        socket = AsyncSocketModeHandler(self._app, token, ping_interval=5)
        socket.client.message_listeners.append(on_message)
        self._open.push_async_callback(socket.close_async)
        await socket.connect_async()

    async def listen(self) -> None:
        await asyncio.Event().wait()  # the socket client runs, and reconnects, by itself

    async def close(self) -> None:
        await self._open.aclose()
        await self._api.close()

    async def check_installations(self) -> None:
        begun, self._first_check = self._first_check, None
        await (begun or self._installations.check())

    async def hold_place(self, to: Destination, reply: Reply) -> Post | None:
        """None where we may not post: a DM, or a private or read-only channel."""
        # One at a time, or a flight's later takes would pass the first while it joins the channel.
        async with self._posting.setdefault(to.channel, asyncio.Lock()):
            return await self._post(to, reply)

    async def _post(self, to: Destination, reply: Reply) -> Post | None:
        message = {"channel": to.channel, **render(reply)}
        try:
            try:
                posted = await self._call(to.workspace, "chat_postMessage", **message)
            except Unreachable as refusal:
                if str(refusal) != "not_in_channel":
                    raise
                await self._call(to.workspace, "conversations_join", channel=to.channel)
                posted = await self._call(to.workspace, "chat_postMessage", **message)
        except Unreachable:
            return None
        return Post(posted["channel"], posted["ts"])

    async def deliver(self, to: Destination, reply: Reply) -> None:
        private = to.address.get("sent", False)
        if to.post:
            place = {"channel": to.post.channel, "ts": to.post.message}
            try:
                await self._call(to.workspace, "chat_update", **place, **render(reply))
                return
            except Unreachable:
                if "response_url" not in to.address:
                    raise
                private = True
        if "response_url" not in to.address:
            raise Unreachable("the bot may not post there")
        if private:
            reply = replace(reply, footer=f"{reply.footer} · {_MAY_BE_A_REPEAT}".lstrip(" ·"))
        how = {"response_type": "ephemeral" if private else "in_channel", "replace_original": False}
        await self._api.respond(to.address["response_url"], render(reply) | how)

    async def tell(self, workspace: str, user: str, reply: Reply) -> None:
        await self._call(workspace, "chat_postMessage", channel=user, **render(reply))

    async def seed(self, workspace: str, post: Post) -> None:
        for name in ("+1", "-1"):
            try:
                await self._call(
                    workspace,
                    "reactions_add",
                    channel=post.channel,
                    timestamp=post.message,
                    name=name,
                )
            except Unreachable as refusal:
                if str(refusal) != "already_reacted":
                    raise

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        me = (await self._installations.identity(workspace)).user
        answer = await self._call(
            workspace, "reactions_get", channel=post.channel, timestamp=post.message, full=True
        )
        listed = [r for r in answer["message"].get("reactions", []) if events.thumb("", r["name"])]
        held = (events.thumb(user, r["name"]) for r in listed for user in r["users"] if user != me)
        return Thumbs(list(filter(None, held)), all(len(r["users"]) == r["count"] for r in listed))
