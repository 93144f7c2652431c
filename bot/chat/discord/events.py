"""Turns what Discord sends into reactions."""

import time

import discord

from bot.chat.discord.responder import post
from bot.chat.messages import Direction, Reaction, Thumb
from bot.store.votes import Votes

PLATFORM = "discord"
THUMBS: dict[str, Direction] = {"👍": 1, "👎": -1}


def thumb(user: int, emoji: str, burst: bool) -> Thumb | None:
    """A custom emoji is spelt `<:name:id>`, so it is never one."""
    direction = THUMBS.get(emoji[:1])
    held_as = emoji.removesuffix("\ufe0f") + (" burst" if burst else "")
    return direction and Thumb(str(user), held_as, direction)


def take_reactions(client: discord.Client, votes: Votes) -> None:
    """The raw events, since the others need a cached message."""

    async def record(event: discord.RawReactionActionEvent) -> None:
        found = thumb(event.user_id, str(event.emoji), event.burst)
        if found and client.user and event.user_id != client.user.id:
            where = post(event.channel_id, event.message_id)
            held = event.event_type == "REACTION_ADD"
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
