"""A crowd that uses the bot on both platforms, and the account that the bot must give of it."""

import asyncio
import itertools
import random
import time
from collections import Counter
from contextlib import suppress

from tests.support.discord import EPHEMERAL
from tests.support.home import eventually, query

NO_LIMITS = {"SOMMELIER_LIMITS__PER_USER_PER_MINUTE": "100000", "SOMMELIER_LIMITS__QUEUE": "100000"}
_SECONDS_TO_ANSWER = 3


class Crowd:
    """Each command has a channel of its own, so that its answers can be told from the others'."""

    def __init__(self, home, slack, discord, text="merlot markov"):
        self.home, self.slack, self.discord, self.text = home, slack, discord, text
        self.rng, self._numbers = random.Random(0), itertools.count(1000)
        self.accepted, self.refused, self.ignored, self.waits = [], [], [], []
        self.reactions = 0

    async def ready(self):
        await eventually(lambda: self.slack.connected and self.discord.connected)

    async def command(self, text=None, platforms="CCD--"):
        """C is a Slack channel, D a Slack DM, and - Discord."""
        number, started = next(self._numbers), time.perf_counter()
        channel = f"{self.rng.choice(platforms)}{number}".lstrip("-")
        try:
            async with asyncio.timeout(_SECONDS_TO_ANSWER):
                if channel.isdigit():
                    first = await self.discord.command(channel, number, wine=text or self.text)
                    is_refusal = first.get("data", {}).get("flags") == EPHEMERAL
                else:
                    is_refusal = await self.slack.command(text or self.text, channel, f"U{number}")
        except TimeoutError, ConnectionError:
            self.ignored.append(channel)
        else:
            self.waits.append(time.perf_counter() - started)
            (self.refused if is_refusal else self.accepted).append(channel)
        return channel

    async def react(self):
        """Adds or takes back a thumb, on a review or on its placeholder."""
        tries = (self.rng.choice(self.accepted or ["none"]) for _ in range(20))
        channel = next((c for c in tries if self._platform(c).messages[c]), "none")
        voter, adds = self.rng.randint(1, 20), self.rng.random() < 0.8
        for message in self._platform(channel).messages[channel][-1:]:
            self.reactions += 1
            if channel.isdigit():
                emoji = self.rng.choice(["👍", "👍🏽", "👎"])
                await self.discord.react(message, emoji, voter, "ADD" if adds else "REMOVE")
            else:
                emoji = self.rng.choice(["+1", "+1::skin-tone-4", "-1"])
                await self.slack.react(message, emoji, f"U{voter}", adds)

    async def bustle(self, seconds, commands, reactions):
        async def evenly(act, count):
            started = time.monotonic()
            async with asyncio.TaskGroup() as acts:
                for done in range(count):
                    await asyncio.sleep(started + seconds * done / count - time.monotonic())
                    acts.create_task(act())

        await asyncio.gather(evenly(self.command, commands), evenly(self.react, reactions))

    async def account(self, seconds=90):
        """Waits for the bot to catch up. All but `answered`, `failed` and `strays` must be 0."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while any(self._count()[n] for n in ("unfinished", "wrong totals")):  # noqa: ASYNC110
                    await asyncio.sleep(0.3)
        return self._count()

    def _count(self):
        rows = query(
            self.home,
            "SELECT requests.channel, message, state, text, up, down FROM requests "
            "LEFT JOIN reviews USING (id) LEFT JOIN standings USING (id) "
            "JOIN posts ON post = posts.id",
        )
        count = Counter(unfinished=sum(row["state"] == "queued" for row in rows))
        by_channel, accepted = {row["channel"]: row for row in rows}, set(self.accepted)
        for channel in [*self.accepted, *self.refused, *self.ignored]:
            row, platform = by_channel.get(channel, {}), self._platform(channel)
            shown = [m["texts"][-1] if m["texts"] else "" for m in platform.messages[channel]]
            replies = self.slack.responses[channel]
            public = shown + [r["text"] for r in replies if r["response_type"] == "in_channel"]
            count["posted twice"] += public.count(row.get("text")) > 1
            count["strays"] += sum(text in ("", "Pouring…") or "queue…" in text for text in shown)
            if channel in accepted:
                everything = public + [reply["text"] for reply in replies]
                failed = row.get("state") == "failed" and any("worker" in t for t in everything)
                answered = row.get("text") in everything
                count["answered" if answered else "failed" if failed else "unanswered"] += 1
            for message in platform.messages[channel]:
                if row.get("state") == "delivered" and row["message"] == message.get(
                    "ts", message.get("id")
                ):
                    count["wrong totals"] += platform.votes(message) != (row["up"], row["down"])
        return count

    def _platform(self, channel):
        return self.discord if channel.isdigit() else self.slack
