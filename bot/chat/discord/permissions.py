"""What the bot asks of a server. A test holds it to the calls made, and to docs/discord.md."""

import discord

INTENTS = discord.Intents(guilds=True, reactions=True)
TO_POST = discord.Permissions(view_channel=True, send_messages=True, embed_links=True)
TO_HEAR_REACTIONS = discord.Permissions(
    view_channel=True, add_reactions=True, read_message_history=True
)
INVITED = TO_POST | TO_HEAR_REACTIONS | discord.Permissions(send_messages_in_threads=True)
