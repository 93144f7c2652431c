"""Reading back gets past a post that fails, and does not take one answer's word for a deletion."""

import time

import pytest

from bot.chat.messages import Button, PostGone, Thumb, Thumbs, Unreachable
from bot.delivery import readback
from bot.store.rated import reviews_with_votes
from tests.support.embedded import embedded_bot, room_in
from tests.support.home import eventually, query, stored_bytes
from tests.support.slack import FakeSlack


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(readback, "_SECONDS_BEFORE_ASKING_AGAIN", 0)
    monkeypatch.setattr(readback, "_SECONDS_AFTER_TROUBLE", 0.05)


async def test_one_failing_post_holds_up_no_other_and_is_tried_again_alone(tmp_path):
    def liked():
        return {row["channel"] for row in query(tmp_path, "SELECT channel FROM standings WHERE up")}

    async with FakeSlack() as slack:
        async with embedded_bot(tmp_path, slack):
            for channel in ("C1", "C2", "C3"):
                await slack.command("merlot", channel)
                await slack.review_in(channel)
        for (message,) in slack.messages.values():
            await slack.react(message, "+1", "UBEN")
        slack.messages["C3"][0]["errors"] = ["internal_error"] * 3
        slack.messages["C2"][0]["errors"] = ["message_not_found"]
        async with embedded_bot(tmp_path, slack):
            await eventually(lambda: liked() == {"C1", "C2", "C3"})
    assert sum("reactions.get" in call for call in slack.calls) == 1 + 2 + 4
    assert query(tmp_path, "SELECT DISTINCT state FROM requests") == [{"state": "delivered"}]


async def test_a_missing_review_is_hidden_comes_back_and_is_erased_after_a_day(
    tmp_path, monkeypatch
):
    async with room_in(tmp_path) as room:
        reader = readback.ReadBack(room, room.bot.database, room.bot.votes)

        async def after_a_round(answer):
            async def thumbs(*_):
                if isinstance(answer, Exception):
                    raise answer
                return answer

            room.thumbs = thumbs
            await reader.round()
            exported = [row["up"] async for row in reviews_with_votes(room.bot.database)]
            return exported, "Merlot" in (await room.say("top"))[0]

        await room.say('riesling "My divorce is"')
        await room.say("merlot")
        await room.say(Button("up", room.latest.buttons[0][1].value))
        there = Thumbs([Thumb("UBEN", "+1", 1)])
        assert await after_a_round(Unreachable("not_in_channel")) == ([0, 1], True)
        assert await after_a_round(PostGone()) == ([], False)
        assert await after_a_round(there) == ([1, 2], True)

        await after_a_round(PostGone())
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 30 * 86400)
        await after_a_round(ConnectionError())
        assert b"divorce" in stored_bytes(tmp_path)
        await after_a_round(PostGone())
        assert b"divorce" not in stored_bytes(tmp_path)
