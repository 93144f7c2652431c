"""Turns what Discord sends into commands and reactions."""

import time
from dataclasses import dataclass
from typing import Literal

import discord
from discord import app_commands

from bot.chat.discord.embeds import render
from bot.chat.messages import (
    Address,
    Button,
    Command,
    Direction,
    Post,
    Pressed,
    Reaction,
    Reply,
    Thumb,
)
from bot.commands.router import Router
from bot.commands.spec import CommandSpec
from bot.store.votes import Votes
from bot.workspaces.directory import Workspaces
from generation.artifacts.catalogue import Sentiment

PLATFORM = "discord"
THUMBS: dict[str, Direction] = {"👍": 1, "👎": -1}
_TO_HEAR_REACTIONS = discord.Permissions(
    view_channel=True, add_reactions=True, read_message_history=True
)


def post(channel: int | None, message: int) -> Post:
    return Post(str(channel), str(message))


def thumb(user: int, emoji: str, burst: bool) -> Thumb | None:
    """A custom emoji is spelt `<:name:id>`, so it is never one."""
    direction = THUMBS.get(emoji[:1])
    held_as = emoji.removesuffix("\ufe0f") + (" burst" if burst else "")
    return direction and Thumb(str(user), held_as, direction)


@dataclass(frozen=True)
class _Responder:
    interaction: discord.Interaction

    async def privately(self, reply: Reply) -> None:
        if self.interaction.response.is_done():
            await self.interaction.followup.send(**render(reply), ephemeral=True)
        else:
            await self.interaction.response.send_message(**render(reply), ephemeral=True)

    async def acknowledge(self, first_of_several: Reply | None) -> Post | None:
        if first_of_several:  # a follow-up to "thinking…" would replace it
            answer = await self.interaction.response.send_message(**render(first_of_several))
            message = answer.message_id
        else:
            deferred = await self.interaction.response.defer(thinking=True)
            message = deferred.message_id if deferred else None
        return post(self.interaction.channel_id, message) if message else None

    async def is_moderator(self) -> bool:
        may = self.interaction.permissions
        return may.administrator or may.manage_guild or may.manage_messages

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        application, may = self.interaction.client.application, self.interaction.permissions
        assert application
        team = application.team
        owners = {team.owner_id if team else application.owner.id}
        owners |= {m.id for m in (team.members if team else ()) if m.role.name == "admin"}
        manages = is_trusted_workspace and (may.administrator or may.manage_guild)
        return manages or self.interaction.user.id in owners

    async def remove(self) -> None:
        if self.interaction.response.is_done() and self.interaction.message:
            await self.interaction.message.delete()  # the original response is now another message
        else:
            await self.interaction.response.defer()
            await self.interaction.delete_original_response()


def take_commands(client: discord.Client, router: Router) -> app_commands.CommandTree:
    tree = app_commands.CommandTree(client)

    async def receive(
        interaction: discord.Interaction, content: str | Button, mood: Sentiment | None = None
    ) -> None:
        parent = getattr(interaction.channel, "parent_id", None)
        message = interaction.message
        command = Command(
            platform=PLATFORM,
            key=str(interaction.id),
            workspace=str(interaction.guild_id or interaction.channel_id),  # a DM is its own
            channel=str(interaction.channel_id),
            user=str(interaction.user.id),
            content=content,
            address=_address(interaction),
            parent_channel=parent and str(parent),
            mood=mood,
            pressed=Pressed(str(message.id)) if message else None,
        )
        await router.receive(command, _Responder(interaction))

    async def suggest(_: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
        return [app_commands.Choice(name=text, value=text) for text in router.suggest(typed)]

    pour = router.registry.default
    assert pour.argument

    @tree.command(description=pour.summary)
    @app_commands.describe(wine=pour.argument.description, sentiment="The mood")
    @app_commands.autocomplete(wine=suggest)
    async def sommelier(
        interaction: discord.Interaction,
        wine: str,
        sentiment: Literal["positive", "neutral", "negative"] | None = None,
    ) -> None:
        await receive(interaction, wine, sentiment)

    admin = app_commands.Group(name="sommelier-admin", description="For this bot's admins")
    tree.add_command(admin)

    def add_admin_command(spec: CommandSpec) -> None:
        async def bare(interaction: discord.Interaction) -> None:
            await receive(interaction, spec.name)

        async def with_argument(interaction: discord.Interaction, text: str = "") -> None:
            await receive(interaction, f"{spec.name} {text}")

        register = admin.command(name=spec.name, description=spec.summary)
        if spec.argument:
            described = app_commands.describe(text=spec.argument.description)(with_argument)
            register(app_commands.rename(text=spec.argument.name)(described))
        else:
            register(bare)

    for spec in router.registry.listed(for_admins=True):
        add_admin_command(spec)

    @client.event
    async def on_interaction(interaction: discord.Interaction) -> None:
        if button := Button.read(str(dict(interaction.data or {}).get("custom_id"))):
            await receive(interaction, button)

    return tree


def _address(interaction: discord.Interaction) -> Address:
    may = interaction.app_permissions
    is_a_guest = interaction.is_user_integration() and not interaction.is_guild_integration()
    return {
        "application": str(interaction.application_id),
        "token": interaction.token,
        "asker": interaction.user.display_name,
        "deaf": is_a_guest
        or bool(interaction.guild_id and may.value and not may >= _TO_HEAR_REACTIONS),
    }


def take_servers(client: discord.Client, workspaces: Workspaces) -> None:
    @client.event
    async def on_ready() -> None:  # servers that are joined before this raise no event of their own
        servers = [str(guild.id) for guild in client.guilds]
        await workspaces.installed(PLATFORM, str(client.application_id), servers)

    @client.event
    async def on_guild_join(guild: discord.Guild) -> None:
        await workspaces.installed(PLATFORM, str(client.application_id), [str(guild.id)])

    @client.event
    async def on_guild_remove(guild: discord.Guild) -> None:  # not for an outage
        await workspaces.uninstalled(PLATFORM, str(guild.id))


def take_reactions(client: discord.Client, votes: Votes) -> None:
    """The raw events, since the others need a cached message."""

    async def record(event: discord.RawReactionActionEvent) -> None:
        found = thumb(event.user_id, str(event.emoji), event.burst)
        if found and client.user and event.user_id != client.user.id:
            where, held = (
                post(event.channel_id, event.message_id),
                event.event_type == "REACTION_ADD",
            )
            await votes.record(Reaction(PLATFORM, where, found, held, time.time()))

    @client.event
    async def on_raw_reaction_add(event: discord.RawReactionActionEvent) -> None:
        await record(event)

    @client.event
    async def on_raw_reaction_remove(event: discord.RawReactionActionEvent) -> None:
        await record(event)

    @client.event
    async def on_raw_reaction_clear(event: discord.RawReactionClearEvent) -> None:
        await votes.clear(PLATFORM, post(event.channel_id, event.message_id))

    @client.event
    async def on_raw_reaction_clear_emoji(event: discord.RawReactionClearEmojiEvent) -> None:
        if kinds := [
            t.emoji for burst in (False, True) if (t := thumb(0, str(event.emoji), burst))
        ]:
            await votes.clear(PLATFORM, post(event.channel_id, event.message_id), kinds)
