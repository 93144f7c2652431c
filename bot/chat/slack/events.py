"""Turns what Slack sends into commands and reactions."""

import re
from dataclasses import replace
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.chat.messages import Address, Button, Command, Direction, Post, Pressed, Reaction, Thumb
from bot.chat.slack.api import PLATFORM, SlackApi
from bot.chat.slack.installations import Installations
from bot.chat.slack.modals import Origin, read_form
from bot.chat.slack.responder import SlackResponder
from bot.commands.router import Router
from bot.store.votes import Votes

_THUMBS: dict[str, Direction] = {"+1": 1, "thumbsup": 1, "-1": -1, "thumbsdown": -1}


def thumb(user: str, emoji: str) -> Thumb | None:
    name, _, tone = emoji.partition("::")
    direction = _THUMBS.get(name)
    return direction and Thumb(user, f"{direction:+}{tone}", direction)  # an alias is one emoji


def listen_to(
    app: AsyncApp, api: SlackApi, installations: Installations, router: Router, votes: Votes
) -> None:
    async def receive(ack: AsyncAck, command: Command) -> None:
        await router.receive(command, SlackResponder(command, ack, api, installations))
        if not ack.response:
            await ack()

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
        await receive(ack, command)

    async def on_button(ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        if not (button := Button.read(action.get("value", ""))):
            await ack()
            return
        from_home = body.get("view", {}).get("private_metadata") or body["user"]["id"]
        origin = Origin(body.get("channel", {}).get("id", from_home), body.get("response_url", ""))
        await receive(ack, replace(_interaction(body, button, origin), pressed=_pressed(body)))

    async def on_submission(ack: AsyncAck, body: dict[str, Any]) -> None:
        button, origin, answers = read_form(body["view"])
        assert button
        await receive(ack, replace(_interaction(body, button, origin), answers=answers))

    async def on_reaction(event: dict[str, Any]) -> None:
        item = event["item"]
        if item["type"] == "message" and (found := thumb(event["user"], event["reaction"])):
            post, held = Post(item["channel"], item["ts"]), event["type"] == "reaction_added"
            await votes.record(Reaction(PLATFORM, post, found, held, float(event["event_ts"])))

    app.command("/sommelier")(on_command)
    app.action(re.compile(""))(on_button)
    app.view(re.compile(""))(on_submission)
    app.event("reaction_added")(on_reaction)
    app.event("reaction_removed")(on_reaction)
    app.event("app_uninstalled")(installations.on_uninstalled)
    app.event("tokens_revoked")(installations.on_tokens_revoked)


def _interaction(body: dict[str, Any], button: Button, origin: Origin) -> Command:
    address: Address = {"asker": body["user"].get("username", "")}
    if origin.response_url:
        address["response_url"] = origin.response_url
    team, user = body["team"]["id"], body["user"]["id"]
    return Command(PLATFORM, body["trigger_id"], team, origin.channel, user, button, address)


def _pressed(body: dict[str, Any]) -> Pressed | None:
    """Slack leaves out the words of a message that only one person sees."""
    blocks = body.get("message", {}).get("blocks", ())
    text = " ".join(block["text"]["text"] for block in blocks if block["type"] == "section")
    container = body.get("container", {})
    ts = container.get("message_ts") or body.get("message", {}).get("ts")
    return Pressed(ts, _unescape(text), container.get("is_ephemeral", False)) if ts else None


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
