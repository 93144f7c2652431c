"""The welcome, the App Home and help, and Discord's shards."""

import asyncio
import sqlite3
from contextlib import closing

import discord as library
import pytest

from bot.chat.discord import chat
from bot.commands.registry import COMMANDS
from bot.commands.welcome import WELCOME
from tests.support.discord import FakeDiscord, buttons, server
from tests.support.embedded import embedded_bot, room_in
from tests.support.home import eventually, query
from tests.support.slack import FakeSlack

VIEW, SEND = 1024, 2048
LABELS = [label for label, _ in WELCOME.buttons]


@pytest.fixture(autouse=True)
def clients(monkeypatch):
    """Without the library's pauses between shards' sign-ins, and after a shard's last server."""
    made = []

    async def at_once(*_, **__):
        pass

    def impatient(settings, new_client=chat.new_client):
        made.append(client := new_client(settings))
        client._connection.guild_ready_timeout = 0.05
        return client

    monkeypatch.setattr(library.Client, "before_identify_hook", at_once)
    monkeypatch.setattr(chat, "new_client", impatient)
    return made


def posted_in(platform):
    return {channel: len(shown) for channel, shown in platform.messages.items() if shown}


def installed(home):
    return {row["id"] for row in query(home, "SELECT id FROM workspaces WHERE installed NOT NULL")}


async def test_a_discord_server_is_welcomed_once_where_the_bot_may_post(tmp_path, clients):
    invited_while_off = server("600", {"61": 0, "62": 0}, system="62")
    old, closed = server("700", {"71": 0}, days_ago=30), server("800", {"81": SEND})
    new = server("900", {"91": VIEW, "92": SEND, "93": 0}, system="92")
    async with FakeDiscord() as discord:
        discord.announced, discord.guilds = [invited_while_off, old], ["600", "700"]
        async with embedded_bot(tmp_path, discord):
            await eventually(lambda: discord.messages["62"] and clients[-1].is_ready())
            for joined in (closed, new, new):
                await discord.dispatch("GUILD_CREATE", joined)
            (welcome,) = await eventually(lambda: discord.messages["93"])
            assert list(buttons(welcome)) == LABELS and len(LABELS) == 3
            await discord.press(welcome, "Pour a Pinot", guild_id="900")
            assert "Pinot" in (await discord.review_in("93"))["embeds"][0]["title"]
        assert posted_in(discord) == {"62": 1, "93": 2}

        await discord.drop_socket()
        opened_since = server("800", {"81": 0})  # like one from a release without the welcome
        discord.announced = [invited_while_off, old, opened_since, new]
        discord.guilds = [each["id"] for each in discord.announced]
        async with embedded_bot(tmp_path, discord):
            await eventually(clients[-1].is_ready)
            await discord.dispatch("GUILD_DELETE", {"id": "600"})
            await eventually(lambda: "600" not in installed(tmp_path))
            await discord.dispatch("GUILD_CREATE", server("600", {"63": 0}))
            await eventually(lambda: discord.messages["63"])
        assert posted_in(discord) == {"62": 1, "93": 2, "63": 1}


async def test_a_slack_workspace_is_welcomed_once_in_its_first_channel(tmp_path):
    async with FakeSlack() as slack:
        async with embedded_bot(tmp_path, slack):
            await slack.invite("CPEOPLE", "UANNE")
            await slack.invite("CRONLY")
            await eventually(lambda: "POST /api/chat.postMessage" in slack.calls)
            await eventually(
                lambda: query(tmp_path, "SELECT 1 FROM workspaces WHERE settings = '{}'")
            )
            await asyncio.gather(slack.invite("C1"), slack.invite("C1"))
            (welcome,) = await eventually(lambda: slack.messages["C1"])
            await slack.press(welcome, "Pour a Pinot")
            await slack.review_in("C1")
        await slack.drop_socket()
        async with embedded_bot(tmp_path, slack):
            await slack.invite("C2")
            await slack.command("merlot", "C3")
            await slack.review_in("C3")
    assert posted_in(slack) == {"C1": 2, "C3": 1}


async def test_a_workspace_that_used_an_earlier_release_is_not_welcomed(tmp_path):
    async with room_in(tmp_path) as room:
        await room.say("merlot")
    with closing(sqlite3.connect(tmp_path / "sommelier.db")) as database, database:
        database.execute("UPDATE requests SET created = created - 3600")
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack):
        await slack.invite("C2")
        await slack.command("merlot", "C3")
        await slack.review_in("C3")
    assert posted_in(slack) == {"C3": 1}


async def test_the_app_home_lists_every_command_and_its_buttons_answer_in_messages(tmp_path):
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack):
        shown = str(await slack.open_home())
        assert all(c.summary in shown for c in COMMANDS if c.name not in ("", "help"))
        await slack.press_in_home("Pour a Pinot")
        await slack.press(await slack.review_in("DUANNE"), "Another")
        await slack.review_in("DUANNE", 1)


async def test_help_is_a_few_lines_and_its_buttons_reach_every_command(tmp_path):
    async with room_in(tmp_path) as room:
        (front,) = await room.say("help")
        assert len(front.splitlines()) <= 5
        first = room.private[-1]
        rest = [(await room.press(first, label))[0] for label, _ in first.buttons]
        for command in COMMANDS:
            if command.summary and command.name not in ("", "help"):
                (page,) = await room.say(f"help {command.name}")
                assert page in rest and command.summary in page
        assert await room.say("help me choose") == [front]
        assert "no page on “me choose”" in room.private[-1].footer


async def test_a_page_of_help_replaces_the_one_before(tmp_path):
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord),
    ):
        page = await slack.command("help", "C1") | {"team": "T1", "channel": "C1"}
        await slack.press(page, "Admins")
        await eventually(lambda: "retrain" in page["text"])
        assert not slack.responses["C1"]
        page = discord.private_message(await discord.command("1", wine="help"), "1")
        turned = await discord.press(page, "Admins")
        assert (turned["type"], turned["data"]["embeds"][0]["title"]) == (7, "Admins")


async def test_each_shard_serves_its_servers_and_none_is_erased_for_anothers_silence(tmp_path):
    servers = [str((300 + shard) << 22) for shard in range(3)]
    async with FakeDiscord() as discord:
        discord.shards, discord.guilds = 3, servers
        discord.announced = [server(id, {id: 0}, days_ago=9) for id in servers]
        async with embedded_bot(tmp_path, discord):
            await eventually(lambda: installed(tmp_path) == set(servers))
            assert list(discord.shard_sockets) == [0, 1, 2]
            for id in servers:
                with discord.on_shard(id):
                    await discord.command(id, wine="merlot", extra={"guild_id": id})
                    await discord.react(await discord.review_in(id), "👍", 5)
            await eventually(lambda: len(query(tmp_path, "SELECT 1 FROM standings WHERE up")) == 3)

        await discord.drop_socket()
        removed, kept, in_an_outage = servers
        discord.guilds = [kept]
        discord.announced = [discord.announced[1], {"id": in_an_outage, "unavailable": True}]
        async with embedded_bot(tmp_path, discord):
            await eventually(lambda: removed not in installed(tmp_path))
    assert installed(tmp_path) == {kept, in_an_outage}
