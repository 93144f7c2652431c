"""The command layer, with no platform: permissions, limits, and answers that come late."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

import pytest

from bot.chat.messages import Button
from bot.commands import router
from bot.commands.registry import COMMANDS
from bot.commands.spec import Permission
from tests.support.embedded import room_in
from tests.support.home import eventually, query, stored_bytes

ADMINS = [
    action
    for command in COMMANDS
    for action in (command, *command.buttons)
    if action.permission is Permission.ADMIN
]


@contextmanager
def locked(home):
    with closing(sqlite3.connect(home / "sommelier.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def impatient(monkeypatch):
    def hurry():
        monkeypatch.setattr(router, "_SECONDS_TO_COMMIT", 0.05)
        monkeypatch.setattr(router, "_SECONDS_TO_ANSWER", 0.05)

    return hurry


async def test_what_changes_the_model_is_for_admins_alone(tmp_path):
    names = {"retrain", "status", "cancel", "models", "rollback", "agree", "decline"}
    names |= {"palate-agree", "palate-decline"}
    assert {action.name for action in ADMINS} == names
    async with room_in(tmp_path) as room:
        for action in ADMINS:
            (said,) = await room.say(
                action.name if action in COMMANDS else Button(action.name, "0")
            )
            assert "for this bot's admins" in said
        room.is_admin = True
        assert await room.say("cancel") == ["No retrain is running."]


async def test_only_forget_me_gets_past_the_access_rules(tmp_path):
    (tmp_path / "bot.toml").write_text("[access]\nchannels = ['C1']\nblocked_users = ['UTROLL']")
    async with room_in(tmp_path) as room:
        for command in COMMANDS:
            for who in ("UTROLL", "C1"), ("UANNE", "C2"):
                (said,) = await room.say(command.name, *who)
                assert said.startswith("I have erased" if command.name == "forget-me" else "Sorry")
        assert not room.shown


async def test_every_example_in_help_is_understood(tmp_path):
    (tmp_path / "bot.toml").write_text("[limits]\nper_user_per_minute = 99")
    async with room_in(tmp_path) as room:
        room.bot.worker.is_writing.clear()
        said = [*await room.say("help requests"), *await room.say("help poems and more")]
        lines = "\n".join(said).splitlines()
        assert len(lines) > 10
        for line in lines:
            assert (
                await room.say(line.removeprefix("/sommelier ").split("   ")[0], wait=False) == []
            )


async def test_removing_reviews_does_not_get_round_the_limit(tmp_path):
    (tmp_path / "bot.toml").write_text("[limits]\nper_user_per_minute = 3")
    async with room_in(tmp_path) as room:
        await room.say("flight merlot")
        assert [reply.byline[-6:] for reply in room.shown.values()] == [f"Take {n}" for n in "123"]
        await room.press(room.latest, "Remove")
        await room.say("forget-me")
        assert "one minute" in (await room.say("merlot"))[0]
        assert await room.say("merlot", "UBEN") == []


@pytest.mark.parametrize("button", ["gone:1", "another:", "up:999", "kinder:" + "9" * 40])
async def test_a_button_that_names_nothing_says_so(tmp_path, button):
    async with room_in(tmp_path) as room:
        await room.say("merlot")
        (said,) = await room.say(Button.read(button))
        assert "no longer" in said and len(room.shown) == 1


async def test_a_request_that_was_refused_for_lateness_is_never_poured(tmp_path, impatient):
    async with room_in(tmp_path) as room:
        impatient()
        with locked(tmp_path):
            asking = asyncio.create_task(room.say('merlot "Psst"'))
            await eventually(lambda: room.private)
        (said,) = await asking
        assert "can't take" in said and not room.shown
        assert b"Psst" not in stored_bytes(tmp_path)


async def test_what_is_slow_but_goes_ahead_is_never_called_refused(tmp_path, impatient):
    async with room_in(tmp_path) as room:
        await room.say('merlot "Psst"')
        impatient()
        for content, done in (
            (Button("up", room.latest.buttons[0][1].value), "Noted"),
            (
                "forget-me",
                "I have erased",
            ),
        ):
            room.private.clear()
            with locked(tmp_path):
                asking = asyncio.create_task(room.say(content))
                await eventually(lambda: room.private)
            first, second = await asking
            assert "still working" in first and second.startswith(done)
            assert len(query(tmp_path, "SELECT 1 FROM reactions")) == (done == "Noted")
        assert b"Psst" not in stored_bytes(tmp_path)


async def test_blocking_takes_older_votes_out_and_unblocking_puts_them_back(tmp_path):
    async with room_in(tmp_path) as room:
        await room.say("merlot")
        for user in ("UTROLL", "UBEN"):
            await room.say(Button("up", room.latest.buttons[0][1].value), user)
    for blocked, votes in (["UTROLL"], 1), ([], 2):
        (tmp_path / "bot.toml").write_text(f"[access]\nblocked_users = {blocked}")
        async with room_in(tmp_path) as room:
            for command in ("top", "stats"):
                assert f"👍 {votes}" in (await room.say(command))[0]


async def test_suggestions_say_that_they_leave_the_rest_of_a_request_out(tmp_path):
    async with room_in(tmp_path) as room:
        await room.say("merlot or riesling markov")
        (refusal,) = room.private
        assert {label for label, _ in refusal.buttons} == {"Merlot", "Riesling"}
        assert "only what it says" in refusal.footer
