"""Starting, stopping and dying."""

import asyncio
import contextlib
import subprocess
import sys

import psutil
import pytest

from tests.support.discord import FakeDiscord
from tests.support.home import eventually, query, sommelier
from tests.support.patience import DEADLINES
from tests.support.running import has_ended, running_bot, sabotage
from tests.support.slack import FakeSlack


async def test_orders_survive_a_killed_bot_and_its_worker_does_not(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        async with running_bot(home, slack, discord) as bot:
            await eventually(lambda: slack.socket is not None and discord.socket is not None)
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            await slack.command("merlot markov", "C1")
            await discord.command("1", wine="riesling markov")
            await eventually(lambda: len(query(home, "SELECT 1 FROM posts WHERE message")) == 2)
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


async def test_sigterm_finishes_the_queue_which_shows_places_and_is_bounded(home):
    settings = {"SOMMELIER_WORKER__REQUESTS_AT_ONCE": "1", "SOMMELIER_LIMITS__QUEUE": "3"}
    async with FakeSlack() as slack, FakeDiscord() as discord:
        async with running_bot(home, slack, discord, **settings) as bot:
            await eventually(lambda: slack.connected and discord.connected)
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            for channel in ("C1", "C2"):
                await slack.command("merlot markov", channel)
            await discord.command("1", wine="merlot markov")
            assert "Too many people" in (await slack.command("merlot markov", "C3"))["text"]
            await eventually(lambda: slack.messages["C2"] and discord.messages["1"][0]["texts"])
            bot.terminate()
            while "can't take" not in (await slack.command("help", "C3"))["text"]:
                pass
            worker.resume()
            assert await bot.wait() == 0
        shown = [slack.messages["C1"], slack.messages["C2"], discord.messages["1"]]
    firsts = ["Pouring…", "Number 1 in the queue…", "Number 2 in the queue…"]
    assert [message["texts"][0] for (message,) in shown] == firsts
    assert [len(message["seeds"]) for (message,) in shown] == [2, 2, 2]
    assert has_ended(worker)


_SLOW_GPT2 = """
import pathlib, time
from generation.engines.loaded import LoadedModel
load, folder = LoadedModel.engine, pathlib.Path(__file__).parent
def slowly(loaded, spec):
    if spec.name == "gpt2":
        (folder / "loading").touch()
        time.sleep(1000)
    return load(loaded, spec)
LoadedModel.engine = slowly
from bot.commands import router
vars(router).update({})
"""


async def test_gpt2_loads_at_start_up_and_markov_and_facts_do_not_wait_for_it(home):
    settings = sabotage(home, _SLOW_GPT2.format(DEADLINES))
    settings["SOMMELIER_WORKER__REQUESTS_AT_ONCE"] = "1"
    async with FakeSlack() as slack, running_bot(home, slack, **settings) as bot:
        await eventually((home / "loading").exists)
        for channel, text in enumerate(["merlot", "merlot", "merlot markov", "what is barolo?"]):
            await slack.command(text, f"C{channel}")
        sql = "SELECT channel FROM requests WHERE state = 'delivered' ORDER BY channel"
        await eventually(lambda: query(home, sql) == [{"channel": "C2"}, {"channel": "C3"}])
        bot.kill()  # or it would wait for the other two
        await bot.wait()


async def test_only_allowed_channels_and_their_threads_are_served(home):
    (home / "bot.toml").write_text("[access]\nchannels = ['C1', 1]")
    thread = {"id": "3", "type": 11, "name": "t", "parent_id": "1", "owner_id": "1"}
    thread |= {"message_count": 0, "member_count": 0}
    thread["thread_metadata"] = {
        **{"archived": False, "auto_archive_duration": 60},
        "archive_timestamp": "2027-01-01T00:00:00+00:00",
    }
    async with FakeSlack() as slack, FakeDiscord() as discord, running_bot(home, slack, discord):
        assert await slack.command("merlot markov", "C1") is None
        assert "don't pour in this" in (await slack.command("merlot markov", "C2"))["text"]
        assert (await discord.command("2", wine="merlot markov"))["type"] == 4
        in_thread = await discord.command("3", wine="merlot markov", extra={"channel": thread})
        assert in_thread["type"] == 5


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
    code = (
        "import sys, bot.cli, bot.ops.doctor, bot.app, bot.chat.slack.chat, bot.chat.discord.chat"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", code + "; print(*sys.modules)"], text=True
    ).split()
    assert "slack_bolt" in loaded
    assert not {"torch", "transformers", "pandas"} & set(loaded)
