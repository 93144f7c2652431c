"""`daily` and `weekly`: set, posted once, skipped, stopped and told."""

import asyncio
import sqlite3
import time
from contextlib import asynccontextmanager, closing
from datetime import datetime
from functools import partial

import psutil
import pytest

from bot.chat.messages import Reaction, Thumb, Unreachable
from bot.commands.scheduled_posts import prepare
from bot.schedules import scheduler as scheduling
from bot.schedules.scheduler import Scheduler
from bot.store import palates
from bot.store.workspaces import post_counts
from generation.artifacts.taste import Taste
from generation.request.feedback import Palate
from generation.wine.tables import tables
from tests.bot.workspaces.test_settings import as_admin
from tests.support.databases import KINDS, new_database
from tests.support.discord import MANAGE_GUILD, FakeDiscord
from tests.support.embedded import embedded_bot, room_in
from tests.support.home import eventually, query
from tests.support.running import running_bot
from tests.support.slack import FakeSlack


@pytest.fixture(autouse=True)
def without_pauses(monkeypatch):
    for name in ("_SECONDS_BETWEEN_POSTS", "_REST"):
        monkeypatch.setattr(scheduling, name, 0)


@pytest.fixture
def clock(monkeypatch):
    def set_to(text):
        monkeypatch.setattr(time, "time", lambda: datetime.fromisoformat(text).timestamp())

    set_to("2027-03-26T12:00+01:00")  # a Friday, two days before Paris changes its clocks
    return set_to


@asynccontextmanager
async def scheduled_room(home, clock, platform="slack"):
    async with room_in(home, platform=platform) as room:
        bot = room.bot
        room.scheduler = Scheduler(room, bot.database, bot.dispatcher, partial(prepare, bot), 12)

        async def at(moment):
            """Returns what is posted then."""
            clock(moment)
            before = len(room.shown)
            for _ in range(2):
                await room.scheduler.run_due()
                await bot.dispatcher.drain()
            return list(room.shown.values())[before:]

        room.at = at
        yield room


@pytest.fixture
async def room(tmp_path, clock):
    async with scheduled_room(tmp_path, clock) as room:
        yield room


async def test_a_note_goes_out_once_a_day_at_its_local_time(room):
    said = await as_admin(room, "daily 9am paris riesling")
    assert "(riesling), every day at 09:00, Europe/Paris time. Next: Saturday 27 March" in said
    for moment, count in [
        *(("03-27T08:59+01:00", 0), ("03-27T09:00+01:00", 1), ("03-27T09:01+01:00", 0)),
        *(("03-28T08:59+02:00", 0), ("03-28T09:00+02:00", 1), ("03-28T10:00+02:00", 0)),
        ("03-28T08:00+02:00", 0),  # the machine's clock is put back
        ("03-28T09:00+02:00", 0),
    ]:
        assert len(await room.at(f"2027-{moment}")) == count, moment
    assert (room.latest.byline, room.latest.title[:8]) == ("Note of the day", "Riesling")
    assert len(room.seeded) == 2
    await as_admin(room, "daily off")
    assert not await room.at("2027-03-29T09:00+02:00")
    assert "ended the note of the day in C1" in await as_admin(room, "settings log")


@pytest.mark.parametrize(("back", "count"), [("14:59", 1), ("15:01", 0)])
async def test_after_days_of_downtime_one_post_goes_out_or_none(tmp_path, clock, back, count):
    async with scheduled_room(tmp_path, clock) as room:
        await as_admin(room, "daily 9:00 UTC")
    async with scheduled_room(tmp_path, clock) as room:
        assert len(await room.at(f"2027-04-05T{back}Z")) == count
    async with scheduled_room(tmp_path, clock) as room:
        assert not await room.at(f"2027-04-05T{back}Z")
        assert len(await room.at("2027-04-06T09:00Z")) == 1


async def test_what_is_not_understood_schedules_nothing(room):
    for typed, said in {
        "daily blind": "At what time",
        "daily 9am Narnia": "can't use “Narnia”",
        "daily 9am Europe/Parris": "can't use “Europe/Parris”",
        'daily 9am merlot "My own words"': "takes a grape",
        "daily 9am what is barolo": "takes a grape",
        "daily 9am <#C2>": "in the channel where",
        "daily blind 9am merlot": "easy or hard",
        "daily blind 9am 13 hours": "to 12 hours",
        "daily 25:00": "not a time",
        "weekly 9am": "one day",
        "weekly weekdays 9am": "one day",
        "weekly friday 9am merlot": "can't use “merlot”",
        "weekly off": "no such schedule",
    }.items():
        assert said in await as_admin(room, typed), typed
    assert "Nothing is scheduled" in await as_admin(room, "daily")


async def test_a_workspace_keeps_its_zone_and_its_schedules_to_itself(room):
    assert "named no time zone" in await as_admin(room, "daily 9am")
    await as_admin(room, "daily weekdays 17:30 new york")
    await as_admin(room, "weekly digest on fridays at 4pm", channel="C2")
    first, second = (await as_admin(room, "daily")).splitlines()
    assert first.startswith("Here: note of the day, every weekday at 17:30, America/New_York")
    assert second.startswith("In C2: weekly digest, every Friday at 16:00, America/New_York")
    room.workspace = "T2"
    for typed in ("daily off all", "weekly off C2"):
        assert "no such schedule" in await as_admin(room, typed)
    room.workspace = "T1"
    assert "digest in C2" in await as_admin(room, "weekly off C2")


async def test_a_channel_that_is_closed_stops_its_schedule_and_its_admin_hears_once(room):
    async def fail_once(*_):
        del room.tell
        raise ConnectionError

    await as_admin(room, "daily 9am UTC")
    await as_admin(room, "settings channels add C2")
    room.tell = fail_once
    assert not await room.at("2027-03-27T09:00Z") and not room.told
    for moment in ("2027-03-27T09:10Z", "2027-03-28T09:00Z"):
        assert not await room.at(moment)
    ((user, news),) = room.told
    assert user == "UBOSS" and "no longer one of my channels" in news.body
    assert "Stopped" in await as_admin(room, "daily")
    assert "First say" in await as_admin(room, "daily 9am")


async def test_an_admin_who_takes_no_messages_finds_it_in_the_log(room):
    async def refuse(*_):
        raise Unreachable("no")

    await as_admin(room, "daily 9am UTC")
    room.hold_place = room.tell = refuse
    await room.at("2027-03-27T09:00Z")
    assert "stopped the note of the day in C1" in await as_admin(room, "settings log")


async def test_schedules_wait_while_the_bot_is_out_and_go_on_when_it_is_back(room):
    await as_admin(room, "daily 9am UTC")
    await room.bot.workspaces.uninstalled("slack", "T1")
    assert not await room.at("2027-03-27T09:00Z")
    assert not await room.at("2027-03-28T20:00Z")
    await room.bot.workspaces.installed("slack", "app", ["T1"])
    assert not await room.at("2027-03-28T20:00Z")
    assert len(await room.at("2027-03-29T09:00Z")) == 1 and not room.told


async def test_the_digest_tells_of_its_own_week_and_channel(tmp_path, clock):
    async def liked(text, voters, channel="C1"):
        await room.say(text, channel=channel)
        for voter in voters:
            thumb = Thumb(voter, "👍", 1)
            await room.bot.votes.record(Reaction("discord", room.seeded[-1], thumb, True, 1))

    async def fitted(about):
        await palates.void(room.bot.database, ("discord", "T1"))
        due = await palates.longest_due(room.bot.database)
        await palates.save(room.bot.database, due, Palate(taste=Taste(), about=about))

    async with scheduled_room(tmp_path, clock, "discord") as room:
        await as_admin(room, "weekly monday 9am UTC")
        await liked("merlot", "123")
        await liked("syrah", "1")
        await liked('malbec "Our merger"', "12345")
        await liked("riesling", "12345", "C2")
        await fitted("people like “plum”")
        (first,) = await room.at("2027-03-29T09:00Z")
        assert "note: Merlot · 👍 3" in first.body and "one has formed" in first.body
        await fitted("people like “tar”")
        (second,) = await room.at("2027-04-06T09:00Z")
        assert "none here this week" in second.body
        assert "Was: people like “plum”. Now: people like “tar”." in second.body
        await room.say("forget-me", "1")
        assert query(tmp_path, "SELECT palate FROM schedules") == [{"palate": None}]


async def test_a_round_of_the_day_is_played_and_its_winner_is_in_the_digest(room, tmp_path):
    said = await as_admin(room, "daily hard white blind round at 9am UTC on saturdays for 1.5h")
    assert "blind round of the day (hard, white, 90 minutes), every Saturday" in said
    await as_admin(room, "weekly sunday 9am")
    (question,) = await room.at("2027-03-27T09:00Z")
    (puzzle,) = query(tmp_path, "SELECT puzzle ->> 'answer' AS answer, seconds FROM rounds")
    assert "hard" in question.title and puzzle["seconds"] == 5400
    assert tables().clues[puzzle["answer"]].family == "white"
    await room.press(question, puzzle["answer"])
    assert "Nothing has been poured" in await as_admin(room, "settings export")
    await room.at("2027-03-27T10:31Z")
    room.bot.rounds.attend(room)
    await room.bot.rounds.settled()
    (digest,) = await room.at("2027-03-28T09:00Z")
    assert "Best taster: Uanne" in digest.body and "1 of 1 right" in digest.body


async def test_a_crowd_of_schedules_leaves_room_for_commands(tmp_path, clock):
    (tmp_path / "bot.toml").write_text("[limits]\nqueue = 1")
    async with scheduled_room(tmp_path, clock) as room:
        for number in range(14):
            await as_admin(room, "daily 9am UTC", channel=f"C{number}")
        assert "And 2 more" in await as_admin(room, "daily")
        room.bot.worker.is_writing.clear()
        clock("2027-03-27T09:00Z")
        await room.scheduler.run_due()
        assert await room.say("merlot", channel="CTYPED", wait=False) == []
        await eventually(lambda: len(room.shown) == 5)
        assert room.latest.body == "Pouring…"  # and not a place in the queue
        room.bot.worker.is_writing.set()
        for _ in range(3):
            await room.at("2027-03-27T09:00Z")
        assert len({post.channel for post in room.shown}) == len(room.shown) == 15


@pytest.mark.parametrize("kind", KINDS)
async def test_a_workspaces_whole_life_in_either_database(tmp_path, clock, monkeypatch, kind):
    monkeypatch.setenv("SOMMELIER_DATABASE__URL", new_database(kind, tmp_path))
    async with scheduled_room(tmp_path, clock) as room:
        for typed in ("daily 9am", "weekly sat 9am", "note Fino: dry", "settings block UTROLL"):
            await as_admin(room, typed)
    async with scheduled_room(tmp_path, clock) as room:
        assert len(await room.at("2027-03-27T09:00Z")) == 2
        assert "1 of this workspace's" in await as_admin(room, "settings export")
        assert "1. Fino" in await as_admin(room, "notes")
        await as_admin(room, "forget-me")
        assert "no notes" in await as_admin(room, "notes")
        await as_admin(room, "settings channels add C2")
        assert not await room.at("2027-03-28T09:00Z") and room.told
        await room.bot.workspaces.uninstalled("slack", "T1")
        await room.bot.workspaces.installed("slack", "app", ["T1"])
        assert "Stopped" not in await as_admin(room, "daily")
        await room.bot.workspaces.uninstalled("slack", "T1")
        clock("2027-04-05T09:00Z")
        await room.bot.workspaces.erase_overdue()
        assert not await post_counts(room.bot.database)


async def test_while_someone_waits_schedules_go_one_at_a_time(room, clock, tmp_path):
    for channel in ("C1", "C2"):
        await as_admin(room, "daily 9am UTC", channel=channel)
    room.bot.worker.is_writing.clear()
    await room.say("merlot", wait=False)
    clock("2027-03-27T09:00Z")
    await room.scheduler.run_due()
    assert len(query(tmp_path, "SELECT 1 FROM requests WHERE asker = ''")) == 1


def fall_due(home):
    """Every schedule's time has just come."""
    with closing(sqlite3.connect(home / "sommelier.db")) as database, database:
        database.execute("UPDATE schedules SET at = strftime('%H:%M'), days = '0123456', due = 1")


def set_on_discord(discord, channel, command, **options):
    extra = {"permissions": MANAGE_GUILD}
    return discord.command(channel, extra=extra, name=f"sommelier-{command}", **options)


async def test_a_lost_channel_is_told_of_on_each_platform(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduling, "_SECONDS_BETWEEN_LOOKS", 0.05)
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord),
    ):
        for channel in ("C1", "GPRIVATE"):
            await slack.command("weekly friday 4pm", channel, "UADMIN")
        for channel in "12":
            await set_on_discord(discord, channel, "weekly", day="Friday", time="4pm")
        discord.hidden.add("2")
        fall_due(tmp_path)
        await eventually(lambda: slack.direct("UADMIN") and discord.direct(7001))
        assert "channel GPRIVATE: I can't post there" in slack.direct("UADMIN")[0]["text"]
        for messages in slack.messages["C1"], discord.messages["1"]:
            await eventually(lambda messages=messages: "Best-liked" in str(messages))
    stopped = query(tmp_path, "SELECT channel FROM schedules WHERE stopped IS NOT NULL")
    assert {row["channel"] for row in stopped} == {"GPRIVATE", "2"}


async def test_a_wine_in_its_own_box_on_discord_is_never_taken_for_a_zone(tmp_path):
    async with FakeDiscord() as discord, embedded_bot(tmp_path, discord):
        await set_on_discord(discord, "1", "daily", time="9am", wine="Madeira")
        await set_on_discord(discord, "1", "daily", time="9am", what="blind hard")
        await set_on_discord(discord, "1", "daily", time="off", what="blind hard")
    assert query(tmp_path, "SELECT wish, zone FROM schedules") == [
        {"wish": "Madeira", "zone": "UTC"}
    ]


async def test_a_kill_in_the_middle_of_schedules_loses_none_and_doubles_none(home):
    """On each platform one post is half done, and another has not been queued."""
    one_at_a_time = {"SOMMELIER_WORKER__REQUESTS_AT_ONCE": "1"}
    async with FakeSlack() as slack, FakeDiscord() as discord:
        async with running_bot(home, slack, discord, **one_at_a_time) as bot:
            for channel in "12":
                await slack.command("daily 9am merlot markov", f"C{channel}", "UADMIN")
                await set_on_discord(discord, channel, "daily", time="9am", wine="merlot markov")
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            fall_due(home)
            await eventually(lambda: len(query(home, "SELECT 1 FROM posts WHERE message")) == 2)
            bot.kill()
            worker.kill()
        async with running_bot(home, slack, discord):
            for channel in "12":
                await asyncio.gather(slack.review_in(f"C{channel}"), discord.review_in(channel))
    for channel in "12":
        assert len(slack.messages[f"C{channel}"]) == len(discord.messages[channel]) == 1
    assert len(query(home, "SELECT 1 FROM posts")) == 4
