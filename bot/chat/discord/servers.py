"""Follows which servers the bot is in, over all its shards, and greets a new one."""

from collections.abc import Callable
from datetime import timedelta

import discord

from bot.chat.discord.events import PLATFORM
from bot.chat.discord.permissions import TO_POST
from bot.commands.welcome import Welcomer
from bot.workspaces.directory import Workspaces

_STILL_NEW = timedelta(days=1)  # a bot may be invited while it is not running


class Servers:
    def __init__(
        self, client: discord.AutoShardedClient, workspaces: Workspaces, welcomer: Welcomer
    ) -> None:
        self._client, self._workspaces, self._welcomer = client, workspaces, welcomer
        self._from_earlier_runs: set[str] = set()
        self._shards_heard: set[int] = set()
        self._on_fresh_connection: Callable[[], None] = lambda: None
        client.event(self.on_shard_connect)
        client.event(self.on_shard_ready)
        client.event(self.on_guild_available)
        client.event(self.on_guild_join)
        client.event(self.on_guild_remove)

    async def open(self, on_fresh_connection: Callable[[], None]) -> None:
        """Call after logging in, and before the gateway connects."""
        self._on_fresh_connection = on_fresh_connection
        self._from_earlier_runs = await self._workspaces.installed_as(PLATFORM, self._application)

    async def check(self) -> None:
        """Finds the servers that have removed the bot without our hearing of it."""
        before = await self._workspaces.installed_as(PLATFORM, self._application)
        now = {str(guild.id) async for guild in self._client.fetch_guilds(limit=None)}
        # Only those with an outage: a shard keeps a server that it lost while disconnected.
        now |= {str(guild.id) for guild in self._client.guilds if guild.unavailable}
        await self._workspaces.installed(PLATFORM, self._application, now - before)
        for server in before - now:
            await self._leave(server)

    async def on_shard_connect(self, shard_id: int) -> None:
        """Not on resuming, when Discord replays what we missed. Until each shard has listed its
        servers, one with an outage would look as if it had removed the bot."""
        self._shards_heard.add(shard_id)
        if len(self._shards_heard) == self._client.shard_count:
            self._on_fresh_connection()

    async def on_shard_ready(self, shard_id: int) -> None:
        """Servers that are joined before this raise no event of their own."""
        servers = [str(guild.id) for guild in self._client.guilds if guild.shard_id == shard_id]
        await self._workspaces.installed(PLATFORM, self._application, servers)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """At start-up, this can come after the news that the server has removed the bot."""
        if self._client.get_guild(guild.id) is guild and guild.me and guild.me.joined_at:
            await self._greet(guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._workspaces.installed(PLATFORM, self._application, [str(guild.id)])
        if guild.me:
            await self._greet(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """Not for an outage."""
        await self._leave(str(guild.id))

    async def _greet(self, guild: discord.Guild) -> None:
        now = discord.utils.utcnow()
        is_new = now - (guild.me.joined_at or now) < _STILL_NEW
        if is_new and str(guild.id) not in self._from_earlier_runs:
            await self._welcomer.greet(str(guild.id), _where_to_greet(guild))

    async def _leave(self, server: str) -> None:
        self._from_earlier_runs.discard(server)
        await self._workspaces.uninstalled(PLATFORM, server)

    @property
    def _application(self) -> str:
        return str(self._client.application_id)


def _where_to_greet(guild: discord.Guild) -> list[str]:
    """Channels where everyone can talk come first, and among those the server's system channel."""

    def rank(channel: discord.TextChannel) -> tuple[bool, bool]:
        is_open = channel.permissions_for(guild.default_role).send_messages
        return not is_open, channel != guild.system_channel

    possible = (c for c in guild.text_channels if c.permissions_for(guild.me) >= TO_POST)
    return [str(channel.id) for channel in sorted(possible, key=rank)]
