"""Connects to Discord, and posts there."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import discord
import yarl
from discord.app_commands import AppCommandContext, AppInstallationType
from discord.gateway import DiscordWebSocket
from discord.http import Route, handle_message_parameters
from discord.webhook.async_ import async_context

from bot.chat.discord import events
from bot.chat.discord.commands import take_commands
from bot.chat.discord.embeds import render
from bot.chat.discord.permissions import INTENTS
from bot.chat.discord.responder import post
from bot.chat.discord.servers import Servers
from bot.chat.discord.sign_ins import take_sign_in, wait_for_sign_in
from bot.chat.messages import Destination, Post, PostGone, Reply, Thumbs, Unreachable
from bot.commands.router import Router
from bot.commands.services import Services
from bot.commands.welcome import Welcomer
from bot.config import Settings
from generation.errors import SommelierError

_UNKNOWN_MESSAGE = 10008
_MORE_SHARDS_NEEDED = 4011


def new_client(settings: Settings) -> discord.AutoShardedClient:
    Route.BASE = settings.discord.api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord.gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    return discord.AutoShardedClient(intents=INTENTS, max_messages=None)


async def log_in(client: discord.Client, settings: Settings) -> None:
    assert settings.discord_token
    try:
        await client.login(settings.discord_token.get_secret_value())
    except discord.LoginFailure:
        raise SommelierError("Discord refused DISCORD_TOKEN.") from None


class DiscordChat:
    name = events.PLATFORM

    def __init__(self, settings: Settings, router: Router, bot: Services) -> None:
        self._settings, self._database = settings, bot.database
        self.client = new_client(settings)
        self.tree = take_commands(self.client, router)
        events.take_reactions(self.client, bot.votes)
        welcomer = Welcomer(bot, self.name, self._send)
        self._servers = Servers(self.client, bot.workspaces, welcomer)
        self._synced_for: list[bool] | None = None

    async def connect(self, on_fresh_connection: Callable[[], None]) -> None:
        @self.client.event
        async def before_identify_hook(shard_id: int | None, *, initial: bool = False) -> None:
            await discord.Client.before_identify_hook(self.client, shard_id, initial=initial)
            await take_sign_in(self._database)

        if not self.client.application:
            await log_in(self.client, self._settings)
        assert self.client.application
        await self._sync(self.client.application)
        await self._servers.open(on_fresh_connection)
        # Left to ask for the count itself, the library would also pass over discord.gateway_url.
        self.client.shard_count = self.client.shard_count or await self._recommended_shards()

    async def _recommended_shards(self) -> int:
        count, *_ = await self.client.http.get_bot_gateway()
        return count

    async def _sync(self, application: discord.AppInfo) -> None:
        """A command keeps the kinds of install that it was first given, unless they are named."""
        user = application.user_integration_config is not None
        guild = application.guild_integration_config is not None or not user
        if self._synced_for != [guild, user]:
            self.tree.allowed_installs = AppInstallationType(guild=guild, user=user)
            self.tree.allowed_contexts = AppCommandContext(
                guild=True, dm_channel=True, private_channel=user
            )
            await self.tree.sync()
            self._synced_for = [guild, user]

    async def check_installations(self) -> None:
        await self._servers.check()
        await self._sync(await self.client.application_info())

    async def listen(self) -> None:
        await wait_for_sign_in(self._database)  # here, since discord.py gives a sign-in a minute
        try:
            await self.client.connect()
        except discord.ConnectionClosed as error:  # raised only where reconnecting cannot help
            closed = f"Discord closed the connection with code {error.code}."
            if error.code == _MORE_SHARDS_NEEDED:
                closed += " The bot needs more shards, which it takes at its next start."
            raise SommelierError(closed) from None

    async def close(self) -> None:
        if isinstance(self.client.loop, asyncio.AbstractEventLoop):  # once a login has begun
            await self.client.close()

    async def hold_place(self, to: Destination, reply: Reply) -> Post | None:
        """Needed for a flight's later takes, and when deferring has not given us a message."""
        channel = int(to.channel)
        with suppress(Unreachable, PostGone), _refusals():
            if not to.is_follow_up:
                return post(channel, await self._edit_original(to, reply))
            follow_up = await self._webhook(to).send(**render(reply), wait=True)
            return post(channel, follow_up.id)
        return await self._send(to.workspace, to.channel, reply)

    async def _send(self, workspace: str, channel: str, reply: Reply) -> Post:
        with _refusals():
            sent = await self.client.get_partial_messageable(int(channel)).send(**render(reply))
        return post(int(channel), sent.id)

    async def deliver(self, to: Destination, reply: Reply) -> None:
        """Through the stored token, and through the bot's own once that has expired."""
        if not to.post:
            raise Unreachable("no message to edit")
        with suppress(Unreachable, PostGone), _refusals():
            if not to.is_follow_up:
                await self._edit_original(to, reply)
            else:
                await self._webhook(to).edit_message(int(to.post.message), **render(reply))
            return
        with _refusals():
            await self._message(to.post).edit(**render(reply))

    async def tell(self, workspace: str, user: str, reply: Reply) -> None:
        with _refusals():
            channel = await self.client.create_dm(discord.Object(user))
            await channel.send(**render(reply))

    async def seed(self, workspace: str, post: Post) -> None:
        with _refusals():
            for thumb in events.THUMBS:
                await self._message(post).add_reaction(thumb)

    async def thumbs(self, workspace: str, post: Post) -> Thumbs:
        held = []
        with _refusals():
            for reaction in (await self._message(post).fetch()).reactions:
                emoji = str(reaction.emoji)
                others = {False: reaction.normal_count - reaction.me, True: reaction.burst_count}
                for burst in (b for b in others if others[b] and events.thumb(0, emoji, b)):
                    kind = discord.ReactionType.burst if burst else discord.ReactionType.normal
                    held += [
                        events.thumb(user.id, emoji, burst)
                        async for user in reaction.users(limit=reaction.count + 100, type=kind)
                        if user != self.client.user
                    ]
        return Thumbs(list(filter(None, held)))

    async def _edit_original(self, to: Destination, reply: Reply) -> int:
        """What Interaction.edit_original_response does. Returns the message's id."""
        webhook, payload = self._webhook(to), handle_message_parameters(**render(reply)).payload
        message = await async_context.get().edit_original_interaction_response(
            webhook.id, to.address["token"], session=webhook.session, payload=payload
        )
        return int(message["id"])

    def _webhook(self, to: Destination) -> discord.Webhook:
        """From the stored token, since a restart loses the Interaction object."""
        if "token" not in to.address:
            raise Unreachable("no token")
        application, token = int(to.address["application"]), to.address["token"]
        return discord.Webhook.partial(application, token, client=self.client)

    def _message(self, post: Post) -> discord.PartialMessage:
        channel = self.client.get_partial_messageable(int(post.channel))
        return channel.get_partial_message(int(post.message))


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        if error.code == _UNKNOWN_MESSAGE:
            raise PostGone from None
        if error.status < 500 and error.status != 429:
            raise Unreachable(f"{error.status}, code {error.code}") from None
        raise
