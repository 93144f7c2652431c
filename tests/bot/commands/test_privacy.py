"""What is erased is gone from every stored byte, and no button reaches another's review."""

import asyncio
import shutil

import pytest

from bot.commands import router
from bot.store.database import open_database
from bot.store.erasure import forget_workspace
from bot.store.rated import reviews_with_votes
from tests.support.discord import FakeDiscord
from tests.support.embedded import embedded_bot, room_in, settings_for
from tests.support.home import eventually, json_lines, query, sommelier, stored_bytes
from tests.support.slack import FakeSlack


def assert_gone(home, *secrets):
    kept = stored_bytes(home).lower()
    assert [secret for secret in secrets if secret.lower().encode() in kept] == []


@pytest.mark.parametrize(
    "typed",
    [
        'merlot "My divorce is"',
        "merlot with divorce",
        "complete My divorce",
        "merlot without divorce",
        "merlot for the divorce",
        "divorce estate 2019 merlot",
        "what goes with divorce cake?",
    ],
)
@pytest.mark.parametrize("how", ["forget-me", "Remove"])
async def test_typed_words_leave_every_byte_and_the_export(tmp_path, typed, how):
    async with room_in(tmp_path) as room:
        await room.say("riesling", "UBEN")
        await room.say(typed)
        assert b"divorce" in stored_bytes(tmp_path).lower()
        await (room.say(how) if how == "forget-me" else room.press(room.latest, how))
        assert_gone(tmp_path, "divorce", "UANNE", "UBEN")
        assert [r["variety"] async for r in reviews_with_votes(room.bot.database)] == ["Riesling"]
        assert "no longer have" in (await room.press(room.latest, "Another", "UBEN"))[0]
        assert await room.press(room.latest, "Remove") == []


async def test_forget_me_withdraws_what_is_waiting_on_both_platforms(tmp_path):
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord) as bot,
    ):
        await slack.command('merlot "My divorce is"', "CDONE")
        done = await slack.review_in("CDONE")
        bot.worker.is_writing.clear()
        await slack.press(done, "Another", "UBEN")
        await slack.command("flight merlot with alimony", "C1")
        await slack.command('merlot "My lawyer is"', "DDIRECT")
        await slack.command("riesling", "COTHER", "UBEN")
        await discord.command("1", wine='merlot "My diagnosis is"')
        await eventually(lambda: len(query(tmp_path, "SELECT 1 FROM posts WHERE message")) == 7)

        assert "I have erased" in (await slack.command("forget-me", "C9"))["text"]
        await discord.command("9", wine="forget-me")
        assert_gone(tmp_path, "divorce", "alimony", "lawyer", "diagnosis", "an@here", "secret-")
        bot.worker.is_writing.set()
        await slack.review_in("COTHER")
        await bot.dispatcher.drain()
    withdrawn = [slack.messages["CDONE"][1], *slack.messages["C1"], *discord.messages["1"]]
    assert [message["texts"][-1] for message in withdrawn] == ["This request was withdrawn."] * 5
    assert "alimony" not in str([message["blocks"] for message in slack.messages["C1"]])
    assert not slack.responses["DDIRECT"]
    assert query(tmp_path, "SELECT variety FROM reviews") == [{"variety": "Riesling"}]


async def test_forget_me_stops_a_review_that_is_being_retried(tmp_path):
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack) as bot:
        slack.trouble["chat.update"] = [500] * 99
        await slack.command('merlot "My divorce is"', "C1")
        await eventually(lambda: "POST /api/chat.update" in slack.calls)
        await slack.command("forget-me", "C1")
        slack.trouble.clear()
        await bot.dispatcher.drain()
    assert slack.messages["C1"][0]["texts"] == ["Pouring…", "This request was withdrawn."]


@pytest.mark.parametrize("head_start", range(0, 40, 8))
async def test_a_press_that_races_forget_me_does_not_copy_the_words_back(tmp_path, head_start):
    async with room_in(tmp_path) as room:
        await room.say('merlot "My divorce is"')
        pressing = asyncio.create_task(room.press(room.latest, "Another", "UBEN"))
        for _ in range(head_start):
            await asyncio.sleep(0)
        await room.say("forget-me")
        await pressing
        assert_gone(tmp_path, "divorce")


async def test_a_slow_erasure_is_confirmed_on_both_platforms(tmp_path, monkeypatch):
    monkeypatch.setattr(router, "_SECONDS_TO_ANSWER", 0)
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord),
    ):
        assert "still working" in (await slack.command("forget-me", "C1"))["text"]
        assert "still working" in str(await discord.command("1", wine="forget-me"))
        (on_slack,) = await eventually(lambda: slack.responses["C1"])
        (on_discord,) = await eventually(lambda: discord.private)
    assert (on_slack["response_type"], on_slack["text"][:13]) == ("ephemeral", "I have erased")
    assert "I have erased" in str(on_discord) and not discord.messages["1"]


async def test_a_workspace_erased_by_another_process_gets_no_review(tmp_path):
    async with room_in(tmp_path) as room:
        room.bot.worker.is_writing.clear()
        await room.say('merlot "My divorce is"', wait=False)
        async with open_database(settings_for(tmp_path)) as database:
            await forget_workspace(database, "slack", "T1")
        room.bot.worker.is_writing.set()
        await room.bot.dispatcher.drain()
        assert room.latest.body == "This request was withdrawn."
    assert_gone(tmp_path, "divorce")


async def test_after_a_restore_old_buttons_do_not_reach_a_strangers_review(tmp_path):
    home, backup = tmp_path / "home", tmp_path / "backup"
    async with room_in(home) as room:
        await room.say("riesling")
        kept = room.latest
    shutil.copytree(home, backup)
    async with room_in(home) as room:
        await room.say("merlot")
        lost = room.latest
    async with room_in(backup) as room:
        await room.say('syrah "Our merger is"', "UBEN")
        for action in ("another", "kinder", "up"):
            assert (
                "no longer have" in (await room.say(lost.buttons[0][1]._replace(action=action)))[0]
            )
        assert "Only the person" in (await room.press(lost, "Remove", "UBEN"))[0]
        room.is_admin = True
        await room.press(lost, "Remove")
        assert len(query(backup, "SELECT 1 FROM reviews")) == 2
        assert not query(backup, "SELECT 1 FROM reactions")
        await room.press(kept, "Another")
        assert room.latest.title.startswith("Riesling")


async def test_a_lost_key_stops_the_bot_until_it_is_replaced_on_purpose(tmp_path):
    async with room_in(tmp_path) as room:
        await room.say('merlot "My divorce is"')
        await room.say("riesling")
        await room.say(room.latest.buttons[0][1]._replace(action="up"))
    (tmp_path / "people.key").unlink()
    here = {"SOMMELIER_HOME": tmp_path}
    (said,) = sommelier("run", ok=False, **here).stderr.splitlines()
    assert f"{tmp_path}/people.key is missing" in said
    assert "--yes" in sommelier("new-key", ok=False, **here).stderr
    sommelier("new-key", "--yes", **here)
    assert_gone(tmp_path, "divorce")
    rows = json_lines(sommelier("export", **here))
    assert [(row["variety"], row["up"]) for row in rows] == [("Riesling", 0)]
    async with room_in(tmp_path) as room:
        assert await room.say("merlot") == []
