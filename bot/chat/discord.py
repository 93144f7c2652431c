"""Discord, through application commands and the gateway."""

import re
import textwrap
import time
from contextlib import suppress
from typing import Any, Literal

import discord
import yarl
from discord import app_commands
from discord.gateway import DiscordWebSocket
from discord.http import Route

from bot.config import Settings
from bot.desk import Desk
from bot.messages import Command, Order, Post, Reaction, Reply, Responder
from bot.store.votes import Votes
from generation.errors import SommelierError

_THUMBS: dict[str, Literal[1, -1]] = {"👍": 1, "👎": -1}
_CLARET = discord.Colour(0x7B1E3A)
_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]|^-|:(?=//)", re.MULTILINE)


class DiscordChat:
    name = "discord"

    def __init__(self, settings: Settings, desk: Desk, votes: Votes) -> None:
        assert settings.discord_token
        self._token = settings.discord_token.get_secret_value()
        self._desk, self._votes = desk, votes
        Route.BASE = settings.discord.api_url.rstrip("/")
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord.gateway_url)
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        self._client = discord.Client(
            intents=discord.Intents(guilds=True, reactions=True),
            allowed_mentions=discord.AllowedMentions.none(),
        )
        self._tree = app_commands.CommandTree(self._client)
        self._register()

    def _register(self) -> None:
        @self._tree.command(description="Pour a generated wine review")
        @app_commands.describe(wine="For example: pinot positive, or help", sentiment="The mood")
        async def sommelier(
            interaction: discord.Interaction,
            wine: str,
            sentiment: Literal["positive", "neutral", "negative"] | None = None,
        ) -> None:
            # In front, where an opening with no closing quote cannot swallow it.
            asks_help = wine.lower().split()[:1] == ["help"]
            await self._on_command(interaction, wine if asks_help else f"{sentiment or ''} {wine}")

        @self._client.event
        async def on_raw_reaction_add(event: discord.RawReactionActionEvent) -> None:
            await self._on_reaction(event)

        @self._client.event
        async def on_raw_reaction_remove(event: discord.RawReactionActionEvent) -> None:
            await self._on_reaction(event)

        @self._client.event
        async def on_raw_reaction_clear(event: discord.RawReactionClearEvent) -> None:
            await self._votes.clear(self.name, _post(event.channel_id, event.message_id))

        @self._client.event
        async def on_raw_reaction_clear_emoji(event: discord.RawReactionClearEmojiEvent) -> None:
            kinds = [_held_as(event.emoji, burst) for burst in (False, True)]
            await self._votes.clear(self.name, _post(event.channel_id, event.message_id), kinds)

    async def connect(self) -> None:
        try:
            await self._client.login(self._token)
        except discord.LoginFailure:
            raise SommelierError("Discord refused DISCORD_TOKEN.") from None
        await self._tree.sync()

    async def listen(self) -> None:
        try:
            await self._client.connect()
        except discord.ConnectionClosed as error:  # raised only where reconnecting cannot help
            raise SommelierError(f"Discord closed the connection with code {error.code}.") from None

    async def close(self) -> None:
        await self._client.close()

    async def hold_place(self, order: Order, reply: Reply) -> Post | None:
        return None  # deferring has already shown "thinking…"

    async def deliver(self, order: Order, reply: Reply) -> Post | None:
        embed = _render(reply)
        channel = self._client.get_partial_messageable(int(order.channel))
        try:
            return _post(channel.id, await self._edit_original(order, embed))
        except discord.HTTPException as error:
            if error.status not in (401, 404):  # either means that the token has expired
                raise
        if order.post:
            with suppress(discord.NotFound):
                await channel.get_partial_message(int(order.post.message)).edit(embed=embed)
                return order.post
        return _post(channel.id, (await channel.send(embed=embed)).id)

    async def _edit_original(self, order: Order, embed: discord.Embed) -> int:
        """Through the stored token, since a restart loses the Interaction object."""
        application, token = int(order.address["application"]), order.address["token"]
        webhook = discord.Webhook.partial(application, token, client=self._client)
        original: Any = "@original"
        return (await webhook.edit_message(original, embed=embed)).id

    async def seed(self, post: Post) -> None:
        channel = self._client.get_partial_messageable(int(post.channel))
        for thumb in _THUMBS:
            await channel.get_partial_message(int(post.message)).add_reaction(thumb)

    async def _on_command(self, interaction: discord.Interaction, text: str) -> None:
        async def privately(reply: Reply) -> None:
            await interaction.response.send_message(embed=_render(reply), ephemeral=True)

        async def acknowledge() -> Post | None:
            deferred = await interaction.response.defer(thinking=True)
            message = deferred and deferred.message_id
            return _post(interaction.channel_id, message) if message else None

        command = Command(
            platform=self.name,
            key=str(interaction.id),
            workspace=str(interaction.guild_id or ""),
            channel=str(interaction.channel_id),
            user=str(interaction.user.id),
            text=text.strip(),
            address={"application": str(interaction.application_id), "token": interaction.token},
        )
        await self._desk.receive(command, Responder(privately, acknowledge))

    async def _on_reaction(self, event: discord.RawReactionActionEvent) -> None:
        direction = None if event.emoji.id else _THUMBS.get(event.emoji.name[:1])
        if direction and self._client.user and event.user_id != self._client.user.id:
            reaction = Reaction(
                platform=self.name,
                post=_post(event.channel_id, event.message_id),
                user=str(event.user_id),
                emoji=_held_as(event.emoji, event.burst),
                direction=direction,
                held=event.event_type == "REACTION_ADD",
                at=time.time(),
            )
            await self._votes.record(reaction)


def _post(channel: int | None, message: int) -> Post:
    return Post(str(channel), str(message))


def _held_as(emoji: discord.PartialEmoji, burst: bool) -> str:
    return emoji.name.removesuffix("\ufe0f") + (" burst" if burst else "")


def _render(reply: Reply) -> discord.Embed:
    title = textwrap.shorten(_escape(reply.title), 256, placeholder="…")
    embed = discord.Embed(title=title or None, description=_escape(reply.body), colour=_CLARET)
    return embed.set_footer(text=reply.footer) if reply.footer else embed


def _escape(text: str) -> str:
    """discord.py's own escaping leaves links and channel mentions live."""
    return discord.utils.escape_mentions(_MARKUP.sub(r"\\\g<0>", text))
