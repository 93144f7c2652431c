"""What happens on the platforms while the bot is down, and what it must not bring back."""

import sqlite3
from contextlib import closing

import psutil

from tests.support.discord import FakeDiscord
from tests.support.home import eventually, json_lines, query, sommelier
from tests.support.running import running_bot
from tests.support.slack import FakeSlack


async def totals(home, wanted):
    sql = "SELECT channel, up, down FROM standings"
    await eventually(
        lambda: {r["channel"]: (r["up"], r["down"]) for r in query(home, sql)} == wanted
    )


async def test_votes_and_deletions_are_read_back_and_buttons_still_work(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        async with running_bot(home, slack, discord):
            for channel in ("CGONE", "CBUSY", "C1"):
                await slack.command("merlot markov", channel)
                await slack.react(await slack.review_in(channel), "+1", "UZOE")
            await discord.command("1", wine="merlot markov")
            on_slack, on_discord = await slack.review_in("C1"), await discord.review_in("1")
            await discord.react(on_discord, "👎", 2)
            await totals(home, {"CGONE": (1, 0), "CBUSY": (1, 0), "C1": (1, 0), "1": (0, 1)})

        slack.messages["CGONE"].clear()
        await slack.react(on_slack, "+1", "UZOE", added=False)
        await slack.react(on_slack, "-1::skin-tone-2", "UBEN")
        for voter in range(60):  # more than Slack lists, so UZOE seems to have gone
            await slack.react(slack.messages["CBUSY"][0], "+1", f"UA{voter}")
        await discord.react(on_discord, "👎", 2, "REMOVE")
        await discord.react(on_discord, "👎🏿", 3, burst=True)
        for voter in range(1000, 1150):
            await discord.react(on_discord, "👍", voter)

        async with running_bot(home, slack, discord):
            await totals(home, {"CGONE": (1, 0), "CBUSY": (50, 0), "C1": (0, 1), "1": (150, 1)})
            await eventually(lambda: query(home, "SELECT 1 FROM requests WHERE state = 'removed'"))
            assert "No favourites" in (await slack.command("top", "CGONE"))["text"]
            await slack.press(on_slack, "Another")
            await discord.press(on_discord, "Another")
            assert await slack.review_in("C1", 1) and await discord.review_in("1", 1)


async def test_the_forgotten_stay_forgotten(home):
    async with FakeSlack() as slack:
        async with running_bot(home, slack):
            await slack.command("merlot markov", "C1", "UBEN")
            await slack.command('merlot markov "My divorce is"', "C2", "UANNE")
            plain, typed = await slack.review_in("C1"), await slack.review_in("C2")
            await slack.press(typed, "Another", "UBEN")
            await slack.review_in("C2", 1)
            for user in ("UANNE", "UBEN"):
                await slack.react(plain, "+1", user)
            await totals(home, {"C1": (2, 0), "C2": (0, 0)})

            assert "erased" in (await slack.command("Forget me", "C9", "UANNE"))["text"]
            await totals(home, {"C1": (1, 0)})
            assert not any(b"divorce" in file.read_bytes() for file in home.glob("sommelier.db*"))
            assert (await slack.command("stats", "C1"))["text"].startswith("1 poured · 👍 1")

        await slack.react(plain, "-1", "UCAT")
        async with running_bot(home, slack):
            await totals(home, {"C1": (1, 1)})
            await slack.react(plain, "-1", "UANNE")  # a new vote is theirs to give
            await totals(home, {"C1": (1, 2)})
    assert len(json_lines(sommelier("export"))) == 1


async def test_votes_on_a_placeholder_that_a_kill_left_unrecorded_are_read_back(home):
    async with FakeDiscord() as discord:
        async with running_bot(home, discord) as bot:
            await eventually(lambda: discord.connected)
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            await discord.command("1", wine="merlot markov")
            (placeholder,) = await eventually(lambda: discord.messages["1"])
            bot.kill()
            worker.kill()
        with closing(sqlite3.connect(home / "sommelier.db")) as database, database:
            database.execute("UPDATE posts SET message = NULL")
        await discord.react(placeholder, "👍", 2)
        async with running_bot(home, discord):
            await totals(home, {"1": (1, 0)})
