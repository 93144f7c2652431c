"""Turns what Slack sends into commands and reactions."""

import asyncio
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.chat.messages import (
    Button,
    Command,
    Direction,
    Post,
    Pressed,
    Reaction,
    Reply,
    Thumb,
    Unreachable,
)
from bot.chat.slack.api import PLATFORM, SlackApi
from bot.chat.slack.blocks import render, render_picture
from bot.chat.slack.installations import Installations
from bot.commands.router import Router
from bot.ops.logs import describe
from bot.store.votes import Votes

log = logging.getLogger(__name__)

_SECONDS_TO_ASK = 1.5
_SECONDS_FOR_A_FILE = (0.5, 1, 2, 4)  # a response_url can be used five times
_THUMBS: dict[str, Direction] = {"+1": 1, "thumbsup": 1, "-1": -1, "thumbsdown": -1}


def thumb(user: str, emoji: str) -> Thumb | None:
    name, _, tone = emoji.partition("::")
    direction = _THUMBS.get(name)
    return direction and Thumb(user, f"{direction:+}{tone}", direction)  # an alias is one emoji


def is_admin_of(user: dict[str, Any], team: str) -> bool:
    """On Enterprise Grid, `team_id` may be absent or another workspace's, and the organisation's
    record of the user lists their workspaces. A guest from outside is admin of none here."""
    in_grid = user.get("enterprise_user") or {}
    roles = ("is_admin", "is_owner", "is_primary_owner")
    is_member = team in (user.get("team_id"), *in_grid.get("teams", ()))
    return is_member and any(record.get(role) for record in (user, in_grid) for role in roles)


@dataclass(frozen=True)
class _Responder:
    command: Command
    ack: AsyncAck
    api: SlackApi
    installations: Installations

    async def privately(self, reply: Reply) -> None:
        message = render(reply) | {"response_type": "ephemeral"}
        if isinstance(self.command.content, str) and not self.ack.response:
            await self.ack(message)
        else:  # only a typed command's first answer can go in its acknowledgement
            await self._respond(message | {"replace_original": False})
        if reply.picture:
            try:
                await self._show(reply.picture, reply.title)
            except Exception as error:  # the text has said it all
                log.info("Slack did not take a picture: %s", describe(error))

    async def _show(self, picture: bytes, description: str) -> None:
        """Uploaded to no channel, so that only the asker sees it. Slack refuses to show a file
        until it has processed it, and does not say when that is."""
        token = (await self.installations.identity(self.command.workspace)).token
        uploaded = await self.api.call(token, "files_upload_v2", file=picture, filename="chart.png")
        how = {"response_type": "ephemeral", "replace_original": False}
        message = render_picture(uploaded["file"]["id"], description) | how
        for pause in _SECONDS_FOR_A_FILE:
            await asyncio.sleep(pause)
            with suppress(Unreachable, ConnectionError):
                return await self.api.respond(self.command.address["response_url"], message)
        raise Unreachable("the file was never ready")

    async def acknowledge(self, first_of_several: Reply | None) -> None:
        await self.ack()

    async def is_moderator(self) -> bool:
        try:
            token = (await self.installations.identity(self.command.workspace)).token
            user = (
                await asyncio.wait_for(
                    self.api.call(token, "users_info", user=self.command.user), _SECONDS_TO_ASK
                )
            )["user"]
        except Exception:
            return False
        return is_admin_of(user, self.command.workspace)

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        is_home = self.command.workspace == self.installations.home
        return (is_home or is_trusted_workspace) and await self.is_moderator()

    async def remove(self) -> None:
        await self._respond({"delete_original": True})

    async def _respond(self, message: dict[str, Any]) -> None:
        if not self.ack.response:
            await self.ack()
        await self.api.respond(self.command.address["response_url"], message)


def listen_to(
    app: AsyncApp, api: SlackApi, installations: Installations, router: Router, votes: Votes
) -> None:
    async def on_command(ack: AsyncAck, body: dict[str, str]) -> None:
        command = Command(
            platform=PLATFORM,
            key=body["trigger_id"],
            workspace=body["team_id"],
            channel=body["channel_id"],
            user=body["user_id"],
            content=_unescape(body.get("text", "")),
            address={"response_url": body["response_url"], "asker": body.get("user_name", "")},
        )
        await router.receive(command, _Responder(command, ack, api, installations))

    async def on_button(ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        if not (button := Button.read(action.get("value", ""))):
            await ack()
            return
        command = Command(
            platform=PLATFORM,
            key=body["trigger_id"],
            workspace=body["team"]["id"],
            channel=body["channel"]["id"],
            user=body["user"]["id"],
            content=button,
            address={
                "response_url": body["response_url"],
                "asker": body["user"].get("username", ""),
            },
            pressed=_pressed(body),
        )
        await router.receive(command, _Responder(command, ack, api, installations))

    async def on_reaction(event: dict[str, Any]) -> None:
        item = event["item"]
        if item["type"] == "message" and (found := thumb(event["user"], event["reaction"])):
            post, held = Post(item["channel"], item["ts"]), event["type"] == "reaction_added"
            await votes.record(Reaction(PLATFORM, post, found, held, float(event["event_ts"])))

    app.command("/sommelier")(on_command)
    app.action(re.compile(""))(on_button)
    app.event("reaction_added")(on_reaction)
    app.event("reaction_removed")(on_reaction)
    app.event("app_uninstalled")(installations.on_uninstalled)
    app.event("tokens_revoked")(installations.on_tokens_revoked)


def _pressed(body: dict[str, Any]) -> Pressed | None:
    """Slack leaves out the words of a message that only one person sees."""
    blocks = body.get("message", {}).get("blocks", ())
    text = " ".join(block["text"]["text"] for block in blocks if block["type"] == "section")
    ts = body.get("container", {}).get("message_ts") or body.get("message", {}).get("ts")
    return Pressed(ts, _unescape(text)) if ts else None


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
