"""Retraining as admins meet it, with a real worker and a real training process."""

import asyncio
import os
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE

import psutil
import pytest

from tests.support.discord import EPHEMERAL, MANAGE_GUILD, OWNER, FakeDiscord
from tests.support.home import eventually, json_lines, query, sommelier
from tests.support.patience import IMPATIENT
from tests.support.running import has_ended, running_bot
from tests.support.slack import FakeSlack
from tests.support.voters import crowd_with, store_rated


@pytest.fixture
def rate(home, tiny_reviews):
    crowd = crowd_with(lambda text: "quince" in text)
    return lambda *where: store_rated(home, tiny_reviews, crowd, *where)


async def admin(discord, action, person=OWNER, **extra):
    data = {
        "id": "2",
        "name": "sommelier-admin",
        "type": 1,
        "options": [{"name": action, "type": 1}],
    }
    answer = (await discord.interact(2, "1", person, data, **extra))["data"]
    assert answer["flags"] == EPHEMERAL
    return answer["embeds"][0]["description"]


async def trainer_of(bot):
    def running_trainer():
        for process in psutil.Process(bot.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # an earlier one may have ended, or be a zombie
                if "bot.worker.trainer" in process.cmdline():
                    return process
        return None

    return await eventually(running_trainer)


async def test_from_votes_to_a_new_model_and_back_on_discord(home, rate, tiny_model):
    async with FakeDiscord() as discord, running_bot(home, discord) as bot:
        refusal = await admin(discord, "retrain", 7001, permissions=MANAGE_GUILD)
        assert '"7001" to access.admins' in refusal
        assert "20 more reviews and votes from 3 more people" in await admin(discord, "retrain")
        await rate()
        discord.tokens_expire = True
        assert "Learning from 240 reviews" in await admin(discord, "retrain")
        assert "already running" in await admin(discord, "retrain")
        await trainer_of(bot)
        assert "▱" in await admin(discord, "status")
        discord.tokens_expire = False
        await discord.command("2", wine="merlot")
        assert tiny_model.version in (await discord.review_in("2"))["embeds"][0]["footer"]["text"]

        (message,) = discord.messages["1"]
        await eventually(lambda: message["embeds"][0]["title"] != "Retraining", 240)
        assert message["embeds"][0]["title"] == "Retrain promoted", message
        learned = message["texts"][-1].split()[0]
        await discord.command("3", wine="merlot")
        assert learned in (await discord.review_in("3"))["embeds"][0]["footer"]["text"]
        assert "20 more reviews" in await admin(discord, "retrain")
        models = await admin(discord, "models")
        assert f"* {learned}" in models and "100% approval" in models
        chart = await discord.command("1", wine="stats")
        assert chart["files"][0].startswith(b"\x89PNG")

        assert await admin(discord, "rollback") == f"{tiny_model.version} is now active."
        status = await admin(discord, "status")
        assert "user1 (discord 1) started a retrain" in status and "1) rolled back to" in status
        assert discord.messages["1"] == [message]
    assert query(home, "SELECT destination FROM retrains") == [{"destination": None}]


async def test_slack_asks_first_and_a_retrain_can_be_cancelled_or_killed(home, rate, tiny_model):
    await rate("slack", "T1")
    async with FakeSlack() as slack:
        async with running_bot(home, slack) as bot:
            for user, team in ("UANNE", "T1"), ("UADMIN", "T2"), ("UADMINGUEST", "T1"):
                assert (
                    "access.admins"
                    in (await slack.command("retrain", "C1", user, team=team))["text"]
                )
            (unattended,) = json_lines(await asyncio.to_thread(sommelier, "retrain", "--json"))
            assert not unattended["promoted"] and "Slack votes are left out" in unattended["reason"]

            question = await slack.command("retrain", "C1", "UADMIN") | {
                "team": "T1",
                "channel": "C1",
            }
            assert "developer-policy" in question["blocks"][-1]["elements"][-1]["url"]
            await slack.press(question, "Use Slack votes", "UANNE")
            await eventually(lambda: slack.responses["C1"])
            assert not query(home, "SELECT 1 FROM audit_log")
            await slack.press(question, "Use Slack votes", "UADMIN")
            (message,) = await eventually(lambda: slack.messages["C1"])
            await slack.command("cancel", "C1", "UADMIN")
            await eventually(lambda: "cancelled it" in message["text"])

            await slack.command("retrain", "C2", "UADMIN")
            (await trainer_of(bot)).kill()
            await eventually(
                lambda: "was stopped" in "".join(m["text"] for m in slack.messages["C2"])
            )

            await slack.command("retrain", "C3", "UADMIN")
            trainer = await trainer_of(bot)
            await eventually(
                lambda: query(home, "SELECT 1 FROM retrains WHERE destination LIKE '%message%'")
            )
            bot.kill()
            await eventually(lambda: has_ended(trainer))
        async with running_bot(home, slack):
            (message,) = slack.messages["C3"]
            await eventually(lambda: f"{tiny_model.version} stays active" in message["text"])
    assert not list((home / "runs").rglob("feedback.json"))


def test_a_retrain_gives_way_to_everything_else(tmp_path):
    command = [sys.executable, "-m", "bot.worker.trainer", tmp_path]
    with psutil.Popen(command, stdin=PIPE, stderr=DEVNULL, env=os.environ | IMPATIENT) as trainer:
        try:
            asyncio.run(eventually(lambda: trainer.nice() == 19))
        finally:
            trainer.kill()


async def test_the_schedule_retrains_by_itself_and_rejects_random_votes(home, tiny_reviews):
    await store_rated(home, tiny_reviews, crowd_with(lambda _: False, flipped=0.1, seed=1))
    schedule = {"SOMMELIER_LEARNING__RETRAIN_AFTER_VOTES": "10"}
    async with FakeDiscord() as discord, running_bot(home, discord, **schedule):
        (run,) = await eventually(
            lambda: query(home, "SELECT * FROM retrains WHERE state != 'running'")
        )
    assert (run["platform"], run["state"], "no pattern" in run["reason"]) == (
        "schedule",
        "rejected",
        True,
    )


async def test_the_console_waits_for_the_result_of_a_piped_retrain(home, tiny_reviews):
    crowd = crowd_with(lambda _: False, voters=1, seen=1, flipped=0.2)
    await store_rated(home, tiny_reviews, crowd, "console", "")
    said = sommelier("run", stdin="retrain\nstatus\n").stdout
    assert said.count("Retrain rejected") == 2
