"""A workspace's settings, and its erasure when the app is removed, heard of or not."""

import asyncio
import sqlite3
import time
from contextlib import closing, suppress

import pytest
from aiohttp.test_utils import unused_port
from pydantic import ValidationError

from bot.store.audit import audit, latest_entries
from bot.store.database import open_database
from bot.store.erasure import forget_everyone
from bot.store.people import new_key
from bot.workspaces.directory import Workspaces
from generation.errors import SommelierError
from tests.bot.chat.test_slack_http import OAUTH, install
from tests.support.databases import KINDS, new_database
from tests.support.discord import GUILD, FakeDiscord
from tests.support.embedded import embedded_bot, room_in, settings_for
from tests.support.home import eventually, json_lines, query, sommelier, stored_bytes
from tests.support.slack import FakeSlack

DAY = 86400

pytestmark = pytest.mark.usefixtures("no_grace")


def stored(home):
    return {row["workspace"] for row in query(home, "SELECT workspace FROM posts")}


@pytest.mark.parametrize("kind", KINDS)
async def test_settings_are_typed_kept_apart_and_erased_with_their_workspace(tmp_path, kind):
    settings = settings_for(tmp_path, SOMMELIER_DATABASE__URL=new_database(kind, tmp_path))
    async with open_database(settings) as database:
        workspaces = Workspaces(database)

        async def answers():
            found = [await workspaces.get(platform, "1") for platform in ("slack", "discord")]
            return [workspace.settings.train_on_votes for workspace in found]

        await workspaces.change("slack", "1", train_on_votes=True)
        await workspaces.installed("slack", "app", ["1", "2"])
        for wrong in {"train_on_votes": "perhaps"}, {"no_such_setting": 1}:
            with pytest.raises(ValidationError):
                await workspaces.change("slack", "1", **wrong)
        assert await answers() == [True, None]
        await audit(database, "anne", "changed a setting", ("slack", "1"))
        await audit(database, "ben", "rolled back")
        assert [entry.who for entry in await latest_entries(database, 5, ("slack", "1"))] == [
            "anne"
        ]

        await workspaces.uninstalled("slack", "1")
        assert await answers() == [None, None]
        assert await workspaces.installed_as("slack", "app") == {"2"}
        assert await latest_entries(database, 5, ("slack", "1")) == []
        assert [entry.who for entry in await latest_entries(database, 5)] == ["ben"]


async def pour_in(slack, team):
    await slack.command(f'merlot "Secret of {team}"', f"C{team}", team=team)
    await slack.review_in(f"C{team}")


@pytest.mark.parametrize(
    ("refusals", "left"),
    [
        ({"TGONE": "account_inactive"}, {"TKEPT"}),
        ({"TGONE": "token_revoked", "TKEPT": "internal_error"}, {"TKEPT"}),
        ({"TGONE": "invalid_auth"}, {"TKEPT"}),
        ({"TGONE": "invalid_auth", "TKEPT": "invalid_auth"}, {"TGONE", "TKEPT"}),
    ],
    ids=["inactive", "revoked, beside an outage", "invalid", "all refused, as by an allow list"],
)
async def test_an_uninstall_while_the_bot_is_down_is_found_out(tmp_path, refusals, left):
    async with FakeSlack() as slack:
        slack.oauth_port = unused_port()
        oauth = OAUTH | {"SOMMELIER_SLACK__PORT": str(slack.oauth_port)}
        async with embedded_bot(tmp_path, slack, **oauth):
            for team in ("TGONE", "TKEPT"):
                await install(slack, team)
                await pour_in(slack, team)
        slack.refusals = refusals
        async with embedded_bot(tmp_path, slack, **oauth):
            assert stored(tmp_path) == left
            assert (b"TGONE" in stored_bytes(tmp_path)) == ("TGONE" in left)


async def test_no_oauth_token_is_stored_as_it_is_not_even_an_older_one(tmp_path):
    async with FakeSlack() as slack:
        slack.oauth_port = unused_port()
        oauth = OAUTH | {"SOMMELIER_SLACK__PORT": str(slack.oauth_port)}
        async with embedded_bot(tmp_path, slack, **oauth):
            await install(slack, "TA")
            assert b"xoxb" not in stored_bytes(tmp_path)
        with closing(sqlite3.connect(tmp_path / "sommelier.db")) as database, database:
            for table in ("slack_bots", "slack_installations"):
                database.execute(f"UPDATE {table} SET bot_token = 'xoxb-TA'")
        async with embedded_bot(tmp_path, slack, **oauth):
            assert b"xoxb" not in stored_bytes(tmp_path)
            await slack.command("merlot", "C1", team="TA")
            await slack.review_in("C1")

        async with open_database(settings_for(tmp_path)) as database:
            await forget_everyone(database)
            await new_key(database, tmp_path)
        async with embedded_bot(tmp_path, slack, **oauth):
            assert (stored(tmp_path), query(tmp_path, "SELECT 1 FROM slack_bots")) == ({"TA"}, [])


@pytest.mark.parametrize("refusal", ["account_inactive", "invalid_auth"])
async def test_the_home_workspace_is_erased_only_on_its_own_tokens_word(tmp_path, refusal):
    async with FakeSlack() as slack:
        async with embedded_bot(tmp_path, slack):
            await pour_in(slack, "T1")
        slack.refusals = {"T1": refusal, "TOLD": "account_inactive"}
        for token in ("xoxb-TOLD", "xoxb-T1"):
            assert stored(tmp_path) == {"T1"}
            with pytest.raises(SommelierError, match="refused SLACK_BOT_TOKEN") as raised:
                async with embedded_bot(tmp_path, slack, SLACK_BOT_TOKEN=token):
                    pass
    if refusal == "invalid_auth":
        assert stored(tmp_path) == {"T1"} and "forget-workspace slack T1" in str(raised.value)
    else:
        assert b"Secret" not in stored_bytes(tmp_path) and "erased" in str(raised.value)


async def test_an_old_repeat_of_an_uninstall_is_checked_against_the_token(tmp_path, monkeypatch):
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack):
        await pour_in(slack, "T1")
        await slack.event({"type": "app_uninstalled"}, at=time.time() - DAY)

        now = time.time  # two days on, so that the event is newer than the bot's start
        monkeypatch.setattr(time, "time", lambda: now() + 2 * DAY)
        slack.calls.clear()
        await slack.event({"type": "app_uninstalled"}, at=time.time() - DAY)
        await eventually(lambda: "POST /api/auth.test" in slack.calls)
        assert "1 poured" in (await slack.command("stats", "C1"))["text"]
        assert stored(tmp_path) == {"T1"}

        slack.refusals = {"T1": "account_inactive"}
        await slack.event({"type": "app_uninstalled"}, at=time.time() - DAY)
        await eventually(lambda: b"Secret" not in stored_bytes(tmp_path))


async def test_starting_with_a_token_that_has_been_reset_erases_nothing(tmp_path):
    async with FakeSlack() as slack:
        async with embedded_bot(tmp_path, slack) as bot:
            await slack.command("merlot", "C1")
            await bot.dispatcher.drain()
        slack.refusals = {"T1": "token_revoked"}
        with pytest.raises(SommelierError, match="forget-workspace slack T1"):
            async with embedded_bot(tmp_path, slack):
                pass
    assert stored(tmp_path) == {"T1"}


async def test_a_discord_server_is_erased_when_the_bot_is_removed_but_not_in_an_outage(tmp_path):
    known = lambda: {row["id"] for row in query(tmp_path, "SELECT id FROM workspaces")}  # noqa: E731
    async with FakeDiscord() as discord:
        async with embedded_bot(tmp_path, discord):
            await eventually(lambda: known() == {GUILD})
            for server in ("601", "602", "603"):
                await discord.dispatch("GUILD_CREATE", {"id": server, "name": "Cellar"})
            for server in (GUILD, "601", "602", "603", "604"):  # the last is by a user's install
                await discord.command(server, wine="merlot", extra={"guild_id": server})
                await discord.review_in(server)
            await eventually(lambda: len(known()) == 4)
            await discord.dispatch("GUILD_DELETE", {"id": "602", "unavailable": True})
            await discord.dispatch("GUILD_DELETE", {"id": "601"})
            await eventually(lambda: known() == {GUILD, "602", "603"})
        discord.guilds = [GUILD, "602"]
        async with embedded_bot(tmp_path, discord):
            await eventually(lambda: "603" not in known())
    assert stored(tmp_path) == {GUILD, "602", "604"}


async def test_a_command_erases_a_workspace_beside_a_running_bot(tmp_path):
    def run(*arguments, **how):
        return asyncio.to_thread(sommelier, *arguments, SOMMELIER_HOME=tmp_path, **how)

    async with room_in(tmp_path) as room:
        await room.say('merlot "Our merger is"', channel="CBOARDROOM")
        listed = json_lines(await run("workspaces", "--json"))
        assert listed == [{"platform": "slack", "workspace": "T1", "posts": 1}]
        assert (
            "Nothing is stored" in (await run("forget-workspace", "slack", "T2", ok=False)).stderr
        )
        assert "--yes" in (await run("forget-workspace", "slack", "T1", ok=False)).stderr
        await run("forget-workspace", "slack", "T1", "--yes")
        kept = stored_bytes(tmp_path)
        assert b"merger" not in kept and b"CBOARDROOM" not in kept
        assert "Nothing has been poured" in (await room.say("stats"))[0]


def with_both_kinds_of_token(slack):
    slack.oauth_port = unused_port()
    return OAUTH | {"SOMMELIER_SLACK__PORT": str(slack.oauth_port), "SLACK_BOT_TOKEN": "xoxb-T1"}


@pytest.mark.parametrize("team", ["T1", "TA"], ids=["SLACK_BOT_TOKEN", "OAuth"])
async def test_resetting_a_token_is_no_uninstall(tmp_path, team):
    """Slack's auth.revoke leaves the app installed, and is how a leaked token is replaced."""
    async with FakeSlack() as slack:
        oauth = with_both_kinds_of_token(slack)
        async with embedded_bot(tmp_path, slack, **oauth):
            await install(slack, "TA")
            await pour_in(slack, team)
            slack.refusals = {team: "account_inactive"}
            await slack.event({"type": "tokens_revoked", "tokens": {"bot": ["UBOT"]}}, team)
            await asyncio.sleep(0.3)
        with suppress(SommelierError):  # restarted before anyone has put the new token in
            async with embedded_bot(tmp_path, slack, **oauth):
                pass
        assert stored(tmp_path) == {team}


async def test_an_uninstall_erases_whichever_of_its_two_events_comes_first(tmp_path):
    events = [{"type": "tokens_revoked", "tokens": {"bot": ["UBOT"]}}, {"type": "app_uninstalled"}]
    async with FakeSlack() as slack:
        oauth = with_both_kinds_of_token(slack)
        async with embedded_bot(tmp_path, slack, **oauth):
            for team, order in ("TFIRST", events), ("TSECOND", events[::-1]):
                await install(slack, team)
                await pour_in(slack, team)
                for event in order:
                    await slack.event(event, team)
            await eventually(lambda: not stored(tmp_path))
            await asyncio.sleep(0.3)
    assert query(tmp_path, "SELECT id FROM workspaces") == [{"id": "T1"}]


class Once(dict):
    __getitem__ = dict.pop


@pytest.mark.parametrize(
    "refusals",
    [Once(TA="invalid_auth"), Once(TA="account_inactive"), Once(T1="account_inactive")],
    ids=["invalid", "inactive", "SLACK_BOT_TOKEN"],
)
async def test_one_refusal_erases_nothing(tmp_path, refusals):
    async with FakeSlack() as slack:
        oauth = with_both_kinds_of_token(slack)
        async with embedded_bot(tmp_path, slack, **oauth):
            await install(slack, "TA")
            for team in ("T1", "TA"):
                await pour_in(slack, team)
        slack.refusals = Once(refusals)
        with suppress(SommelierError):
            async with embedded_bot(tmp_path, slack, **oauth):
                pass
        assert (stored(tmp_path), slack.refusals) == ({"T1", "TA"}, {})
