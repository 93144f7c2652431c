"""Starting, stopping and dying."""

import asyncio
import contextlib
import subprocess
import sys

import psutil
import pytest

from tests.support.discord import FakeDiscord
from tests.support.home import eventually, query, sommelier
from tests.support.running import running_bot
from tests.support.slack import FakeSlack


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_orders_survive_a_killed_bot_and_its_worker_does_not(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        async with running_bot(home, slack, discord) as bot:
            await eventually(lambda: slack.socket is not None and discord.socket is not None)
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            await slack.command("merlot markov", "C1")
            await discord.command("1", wine="riesling markov")
            await eventually(lambda: len(query(home, "SELECT 1 FROM requests WHERE message")) == 2)
            bot.kill()
            await bot.wait()
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.resume()
            await eventually(lambda: has_ended(worker))
        assert slack.messages["C1"][0]["text"] == "Pouring…"

        async with running_bot(home, slack, discord) as bot:
            on_slack, on_discord = await slack.review_in("C1"), await discord.review_in("1")
        assert bot.returncode == 0
    texts = [row["text"] for row in query(home, "SELECT text FROM reviews ORDER BY id")]
    assert texts == [on_slack["text"], on_discord["embeds"][0]["description"]]
    assert len(slack.messages["C1"]) == len(discord.messages["1"]) == 1


async def test_a_killed_worker_is_replaced_and_a_second_bot_is_refused(home):
    async with FakeSlack() as slack, running_bot(home, slack) as bot:
        await eventually(lambda: slack.socket is not None)
        (worker,) = psutil.Process(bot.pid).children()
        worker.suspend()
        await slack.command("merlot markov", "C1")
        worker.kill()
        assert (await slack.review_in("C1"))["text"].endswith(".")
        second = await asyncio.to_thread(sommelier, "run", ok=False)
        assert "already running" in second.stderr


async def test_one_platform_being_down_leaves_the_other_running(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        slack.trouble["auth.test"] = [503] * 100
        async with running_bot(home, slack, discord):
            await discord.command("1", wine="merlot markov")
            assert await discord.review_in("1")
            slack.trouble.clear()
            await slack.command("merlot markov", "C1")
            assert await slack.review_in("C1")


@pytest.mark.parametrize("variable", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_TOKEN"])
async def test_a_wrong_token_is_named_at_start_up(home, variable):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        environment = slack.environment | discord.environment | {variable: "wrong"}
        done = await asyncio.to_thread(sommelier, "run", ok=False, **environment)
    assert f"refused {variable}" in done.stderr


def test_the_bot_process_loads_no_heavy_library():
    code = "import sys, bot.cli, bot.app, bot.chat.slack, bot.chat.discord; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "slack_bolt" in loaded
    assert not {"torch", "transformers", "pandas"} & set(loaded)
