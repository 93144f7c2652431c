"""The Discord side under simcord, an emulator that shares nothing with our own fake."""

from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import simcord

from bot.app import assemble
from bot.chat.discord.chat import DiscordChat
from bot.commands.router import Router
from bot.commands.welcome import WELCOME
from bot.config import load_settings
from tests.support.home import query


@asynccontextmanager
async def simulated():
    settings = load_settings()
    async with AsyncExitStack() as stack:
        bot = await assemble(settings, stack)
        chat = DiscordChat(settings, Router(bot), bot)
        chat.client.shard_count = 1
        chat.client.tree = chat.tree  # where simcord looks for it
        await bot.dispatcher.resume(chat, lambda: None)
        async with simcord.run(chat.client, settle_timeout=60) as env:
            await chat.connect(lambda: None)
            guild = env.create_guild()
            anne, ben = (guild.add_member(env.create_user(name)) for name in ("anne", "ben"))
            channel = guild.create_text_channel("wine")
            await env.settle()
            assert channel.last_message.embeds[0].title == WELCOME.title
            yield SimpleNamespace(env=env, chat=chat, channel=channel, anne=anne, ben=ben)


def standing(home):
    return [(row["up"], row["down"]) for row in query(home, "SELECT * FROM standings ORDER BY id")]


async def test_command_votes_and_buttons(home):
    async with simulated() as sim:
        await sim.anne.slash(sim.channel, "sommelier", wine="merlot 90 points markov")
        message = sim.channel.last_message
        assert message.embeds[0].title == "Merlot · 90 points"
        assert [str(reaction.emoji) for reaction in message.reactions] == ["👍", "👎"]
        await sim.anne.react(message, "👍🏽")
        await sim.ben.react(message, "👎")
        await sim.ben.unreact(message, "👎")
        assert standing(home) == [(1, 0)]
        post = SimpleNamespace(channel=sim.channel.id, message=message.id)
        assert {thumb.emoji for thumb in (await sim.chat.thumbs("", post)).held} == {"👍🏽"}

        await sim.ben.click(message, label="Kinder")
        kinder = sim.channel.last_message
        assert kinder.embeds[0].title == "Merlot · 96 points"
        assert (await sim.anne.click(kinder, label="Remove")).ephemeral
        await sim.ben.click(kinder, label="Remove")
        assert sim.channel.last_message.id == message.id


async def test_flight_help_and_autocomplete(home):
    async with simulated() as sim:
        assert (await sim.anne.slash(sim.channel, "sommelier", wine="help")).ephemeral
        flight = await sim.anne.slash(sim.channel, "sommelier", wine="flight riesling markov")
        takes = [flight.response, *flight.followups]
        assert sorted(take.embeds[0].author.name for take in takes) == [
            f"For anne · Take {n}" for n in "123"
        ]
        assert standing(home) == [(0, 0)] * 3
        choices = await sim.anne.autocomplete(sim.channel, "sommelier", "wine", "neb")
        assert [choice["value"] for choice in choices] == ["neb", "Nebbiolo", "Nebla"]
