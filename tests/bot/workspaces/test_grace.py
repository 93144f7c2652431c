"""A workspace that removes the bot keeps its data for some days, in case that was a mistake."""

import time

import pytest

from bot.chat.messages import Reaction, Thumb
from bot.learning.feedback import gather
from tests.bot.chat.test_slack_http import install
from tests.bot.workspaces.test_settings import as_admin
from tests.bot.workspaces.test_workspaces import DAY, pour_in, stored, with_both_kinds_of_token
from tests.support.discord import GUILD, FakeDiscord
from tests.support.embedded import embedded_bot, room_in, settings_for
from tests.support.home import eventually, query, stored_bytes
from tests.support.slack import FakeSlack


@pytest.fixture
def wait_days(monkeypatch):
    def wait(days):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + days * DAY)

    return wait


def removed(home):
    return {row["id"] for row in query(home, "SELECT id FROM workspaces WHERE removed")}


async def test_it_trains_nothing_meanwhile_and_is_erased_whole_after_a_week(tmp_path, wait_days):
    async with room_in(tmp_path, platform="discord") as room:
        bot, room.workspace = room.bot, "TGONE"
        await room.say("merlot")
        await bot.votes.record(Reaction("discord", room.seeded[0], Thumb("1", "👍", 1), True, 1))
        for typed in ("note Fino: Psst", "daily 9am", "settings block 66"):
            await as_admin(room, typed)
        bot.worker.is_writing.clear()
        await room.say('merlot "Still waiting"', wait=False)
        assert (await gather(settings_for(tmp_path), bot.database, 0)).reviews

        await bot.workspaces.uninstalled("discord", "TGONE")
        assert b"Still waiting" not in stored_bytes(tmp_path)
        assert not (await gather(settings_for(tmp_path), bot.database, 0)).reviews
        wait_days(6.9)
        await bot.workspaces.uninstalled("discord", "TGONE")  # heard again
        assert b"Psst" in stored_bytes(tmp_path)
        wait_days(0.2)
        await bot.workspaces.erase_overdue()
        assert b"TGONE" not in stored_bytes(tmp_path) and b"Psst" not in stored_bytes(tmp_path)


async def test_a_mistaken_kick_loses_nothing(tmp_path, wait_days):
    async with FakeDiscord() as discord, embedded_bot(tmp_path, discord) as bot:
        await discord.dispatch("GUILD_CREATE", {"id": GUILD, "name": "Cellar"})
        await discord.command("1", wine="note Fino: Psst")
        await discord.dispatch("GUILD_DELETE", {"id": GUILD})
        await eventually(lambda: removed(tmp_path))
        await discord.dispatch("GUILD_CREATE", {"id": GUILD, "name": "Cellar"})
        await eventually(lambda: not removed(tmp_path))
        wait_days(30)
        await bot.workspaces.erase_overdue()
        assert "Psst" in str(await discord.command("1", wine="notes"))


async def test_slacks_deadline_holds_for_an_uninstall_that_is_found_late(tmp_path, wait_days):
    async with FakeSlack() as slack:
        oauth = with_both_kinds_of_token(slack)
        async with embedded_bot(tmp_path, slack, **oauth):
            for team in ("TBACK", "TGONE"):
                await install(slack, team)
                await pour_in(slack, team)
        wait_days(10)
        slack.refusals = dict.fromkeys(["TBACK", "TGONE"], "token_revoked")
        async with embedded_bot(tmp_path, slack, **oauth):
            assert removed(tmp_path) == stored(tmp_path) == {"TBACK", "TGONE"}
            assert not query(tmp_path, "SELECT 1 FROM slack_bots")
            del slack.refusals["TBACK"]
            await install(slack, "TBACK")
        wait_days(4.1)
        async with embedded_bot(tmp_path, slack, **oauth):
            assert stored(tmp_path) == {"TBACK"}
