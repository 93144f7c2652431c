"""The queries of schedules, settings and the days of grace, on either kind of database."""

import time
from functools import partial

import pytest

from bot.commands.scheduled_posts import prepare
from bot.schedules.scheduler import Scheduler
from bot.store.schedules import schedules_in
from bot.store.workspaces import post_counts
from bot.workspaces.blocking import sync_all_blocked
from tests.support.databases import KINDS, new_database
from tests.support.embedded import room_in

PLACE, DAY = ("discord", "T1"), 86400


@pytest.mark.parametrize("kind", KINDS)
async def test_from_a_first_schedule_to_the_end_of_grace(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SOMMELIER_DATABASE__URL", new_database(kind, tmp_path))
    monkeypatch.setattr("bot.schedules.scheduler._REST", 0)
    async with room_in(tmp_path, platform="discord") as room:
        bot, room.is_admin = room.bot, True
        scheduler = Scheduler(room, bot.database, bot.dispatcher, partial(prepare, bot), 30)

        async def wait_until(then):
            monkeypatch.setattr(time, "time", lambda: then)
            await scheduler.run_due()
            await bot.dispatcher.drain()

        await room.say("merlot", channel="1")
        await room.say(room.latest.buttons[0][1]._replace(action="up"), channel="1")
        for typed in ("daily 9am", "weekly friday 9am", "settings block 66"):
            await room.say(typed, channel="1")
        await sync_all_blocked(bot.database, bot.people)
        _, weekly = await schedules_in(bot.database, PLACE)
        await wait_until(weekly.due)
        assert "Note of the day" in str(room.shown) and "Merlot · 👍 1" in str(room.shown)
        assert (await room.say("settings export"))[0].startswith("2 of")
        assert "blocked 66" in (await room.say("settings log"))[0]

        await room.say("settings channels add 2")
        await wait_until(weekly.due + DAY)
        assert [reply.title for _, reply in room.told] == ["A schedule has stopped"]
        await bot.workspaces.uninstalled(*PLACE)
        await bot.workspaces.installed("discord", "app", ["T1"])
        assert not any(each.stopped for each in await schedules_in(bot.database, PLACE))
        await bot.workspaces.uninstalled(*PLACE)
        await wait_until(weekly.due + 9 * DAY)
        await bot.workspaces.erase_overdue()
        assert len(room.told) == 1 and not await post_counts(bot.database)
