"""Slack over HTTP, and many workspaces by OAuth."""

import asyncio
import json
import re
import time

import aiohttp
import pytest
from aiohttp.test_utils import unused_port

from tests.support.home import eventually, query
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

OAUTH = {"SLACK_CLIENT_ID": "1.2", "SLACK_CLIENT_SECRET": "hush", "SLACK_BOT_TOKEN": ""}


async def connected(home):
    await eventually(lambda: "Connected to Slack" in (home / "log").read_text())


async def install(slack, team, state=None):
    address = f"http://127.0.0.1:{slack.oauth_port}/slack"
    async with aiohttp.request("GET", f"{address}/install") as page:
        issued = re.search(r"state=([\w-]+)", await page.text())[1]
    cookie = {"Cookie": f"slack-app-oauth-state={state or issued}"}
    back = f"{address}/oauth_redirect?code={team}&state={state or issued}"
    async with aiohttp.request("GET", back, headers=cookie) as page:
        return page.status


async def test_only_what_slack_has_just_signed_is_heard(home):
    async with FakeSlack(unused_port()) as slack, running_bot(home, slack):
        await connected(home)
        challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
        assert "abc" in (await slack.post_signed(challenge, "application/json"))[1]
        for forgery in {"secret": "guess"}, {"age": 360}:
            assert (await slack.post_signed(challenge, "application/json", **forgery))[0] == 401
        assert (await slack.post_signed("{", "application/json", secret="guess"))[0] in (400, 401)

        assert await slack.command("merlot markov", "C1") is None
        message = await slack.review_in("C1")
        await slack.react(message, "+1", "UANNE")
        await slack.press(message, "Another")
        await slack.review_in("C1", 1)
        await eventually(lambda: query(home, "SELECT 1 FROM standings WHERE up"))
    assert "Traceback" not in (home / "log").read_text()


async def test_workspaces_install_are_served_apart_and_leave_nothing_behind(home, no_grace):
    async with FakeSlack(unused_port()) as slack:
        async with running_bot(home, slack, **OAUTH):
            await connected(home)
            assert await install(slack, "TFORGED", state="guess") == 401
            assert await asyncio.gather(*(install(slack, t) for t in ("TA", "TB"))) == [200, 200]
            assert await install(slack, "TA") == 200  # again, as for a new scope
            assert sorted(welcome["team"] for welcome in slack.direct("UINSTALLER")) == ["TA", "TB"]
            await slack.command("merlot markov", "C0", team="TNONE")
            assert "install" in slack.responses["C0"][0]["text"]
        (home / "log").unlink()

        async with running_bot(home, slack, **OAUTH):
            await connected(home)
            slack.calls.clear()
            for team in ("TA", "TB"):
                await slack.command(f'merlot markov "Secret of {team}"', f"C{team}", team=team)
                message = await slack.review_in(f"C{team}")
                assert message["team"] == team
                await slack.react(message, "+1", "UANNE")
            assert "POST /api/auth.test" not in slack.calls
            await eventually(lambda: len(query(home, "SELECT 1 FROM reactions")) == 2)

            await slack.event({"type": "app_uninstalled"}, "TB", at=time.time() - 300)
            await slack.event({"type": "app_uninstalled"}, "TA")
            on_disk = lambda: b"".join(f.read_bytes() for f in home.glob("sommelier.db*"))  # noqa: E731
            await eventually(lambda: b"of TA" not in on_disk() and b"xoxb-TA" not in on_disk())
            assert b"UINSTALLER" not in on_disk()
            for table in ("requests", "reviews", "reactions", "standings", "tallies", "slack_bots"):
                assert len(query(home, f"SELECT 1 FROM {table}")) == 1

            await slack.event({"type": "tokens_revoked", "tokens": {"bot": ["UBOT"]}}, "TB")
            await eventually(lambda: not query(home, "SELECT 1 FROM slack_bots"))
            assert len(query(home, "SELECT 1 FROM reviews")) == 1


@pytest.mark.parametrize(
    ("given", "missing"),
    [("SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET"), ("SLACK_APP_TOKEN", "SLACK_BOT_TOKEN")],
)
async def test_half_a_set_up_names_the_other_half(home, given, missing):
    async with FakeSlack() as slack:
        none = {"SLACK_BOT_TOKEN": "", "SLACK_APP_TOKEN": ""}
        async with running_bot(home, slack, **none | {given: "x"}) as bot:
            assert await bot.wait() == 1
    assert missing in (home / "log").read_text()
