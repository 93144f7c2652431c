"""Where people first meet the bot in Slack: its App Home, and the first channel that it joins."""

from dataclasses import replace
from typing import Any

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.chat.slack.blocks import render
from bot.chat.slack.installations import Installations
from bot.commands.help import pages
from bot.commands.services import Services
from bot.commands.welcome import WELCOME, Welcomer

_WHERE = "These buttons answer in the Messages tab."


def greet_in(
    app: AsyncApp, installations: Installations, welcomer: Welcomer, bot: Services
) -> None:
    @app.event("app_home_opened")
    async def on_opened(body: dict[str, Any], event: dict[str, Any]) -> None:
        if event.get("tab") != "home":
            return
        top = replace(WELCOME, body=f"{WELCOME.body} {_WHERE}")
        blocks = [block for part in (top, *pages(bot)) for block in render(part)["blocks"]]
        # A press here does not name the conversation that it should be answered in.
        view = {"type": "home", "blocks": blocks, "private_metadata": event.get("channel", "")}
        await installations.call(body["team_id"], "views_publish", user_id=event["user"], view=view)

    @app.event("member_joined_channel")
    async def on_joined(
        body: dict[str, Any], event: dict[str, Any], context: AsyncBoltContext
    ) -> None:
        if event["user"] == context.bot_user_id:
            await welcomer.greet(body["team_id"], [event["channel"]])
