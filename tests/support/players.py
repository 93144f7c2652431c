"""People who play the games, with one interface for both loopback platforms."""

from tests.support import discord as fake_discord
from tests.support.home import eventually


class _Players:
    def __init__(self, platform, channel):
        self.platform, self.channel = platform, channel

    @property
    def messages(self):
        return self.platform.messages[self.channel]

    async def offered(self, label=None):
        """The latest message, once it has buttons, or this one."""

        def latest():
            labels = self.labels(self.messages[-1]) if self.messages else []
            return (label in labels if label else labels) and self.messages[-1]

        return await eventually(latest)


class SlackPlayers(_Players):
    def labels(self, message):
        buttons = [b for b in message["blocks"][-1].get("elements", ()) if b["type"] == "button"]
        return [button["text"]["text"] for button in buttons]

    def words(self, message):
        return str(message["blocks"])

    async def say(self, text, person=1):
        return (await self.platform.command(text, self.channel, f"U{person}") or {}).get("text")

    async def tap(self, message, label, person):
        """Returns once it is acknowledged."""
        await self.platform.press(message, label, f"U{person}")

    async def press(self, message, label, person):
        """Returns the private answer."""
        before = len(replies := self.platform.responses[self.channel])
        await self.tap(message, label, person)
        reply = (await eventually(lambda: replies[before:]))[0]
        assert reply["response_type"] == "ephemeral"
        return reply["text"]


class DiscordPlayers(_Players):
    def labels(self, message):
        return list(fake_discord.buttons(message))

    def words(self, message):
        return str(message["embeds"])

    async def say(self, text, person=1):
        first = await self.platform.command(self.channel, 7000 + person, wine=text)
        return first["data"]["embeds"][0]["description"] if first["type"] == 4 else None

    async def press(self, message, label, person):
        answer = (await self.platform.press(message, label, 7000 + person))["data"]
        assert answer["flags"] == fake_discord.EPHEMERAL
        return answer["embeds"][0]["description"]

    tap = press
