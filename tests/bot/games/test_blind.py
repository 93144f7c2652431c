"""Blind rounds, through the command layer."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from bot.chat.messages import Button
from bot.delivery.jobs import Unasked
from bot.games.round_post import LAYOUT, new_round
from bot.games.wishes import RoundWish, read_wish
from bot.store.blocking import set_blocked_in
from bot.store.erasure import forget_everyone, forget_workspace
from bot.store.intake import queue_unasked
from bot.store.rated import reviews_with_votes
from tests.bot.games.support import answer_in, write_telling_notes
from tests.support.embedded import room_in
from tests.support.home import eventually, query, stored_bytes


@asynccontextmanager
async def tasting_room(home):
    async with room_in(home) as room:
        write_telling_notes(room.bot)
        yield room


async def start(room, home, text="blind", user="UANNE"):
    """The round's message, its answer and a wrong choice."""
    assert await room.say(text, user) == []
    right = answer_in(home, "C1")
    return room.latest, right, next(label for label, _ in room.latest.buttons if label != right)


async def reveal(room, user="UANNE"):
    said = await room.say("blind reveal", user)
    await room.bot.rounds.settled()
    return said


async def exported(room):
    return [row async for row in reviews_with_votes(room.bot.database)]


async def test_a_round_keeps_its_secret_until_the_asker_ends_it(tmp_path):
    async with tasting_room(tmp_path) as room:
        asked, right, wrong = await start(room, tmp_path)
        assert len(asked.buttons) == 4 and asked.body.startswith("This ▒▒▒ has") and not room.seeded
        assert await room.press(asked, right, "UBEN") == [
            f"You said {right}. Only you can see this."
        ]
        await room.press(asked, wrong, "UCAT")
        assert (await room.press(asked, right, "UCAT"))[0].endswith(f"it stands: {wrong}.")
        assert "no longer" in (await room.press(asked, right, "UDAN", "C2"))[0]

        handle = asked.buttons[0][1].value.split()[0]
        for command in ("stats", "top", "leaderboard", Button("another", handle)):
            assert right not in str(await room.say(command))
        assert "Nobody has finished" in room.private[-2].body
        assert not await exported(room)
        assert "Only the person" in (await reveal(room, "UBEN"))[0] and room.latest is asked

        await reveal(room)
        assert (
            room.latest.title.startswith(f"It was {right}") and f"This {right}" in room.latest.body
        )
        assert (
            "Right, 1 of 2: Uben." in room.latest.body and "What gave it away" in room.latest.body
        )
        assert await room.press(asked, right, "UDAN") == [room.latest.body]
        assert [row["variety"] for row in await exported(room)] == [right]
        assert query(tmp_path, "SELECT address, due FROM rounds") == [
            {"address": None, "due": None}
        ]


async def test_scores_and_streaks_are_each_workspaces_own_and_can_be_erased(tmp_path):
    async with tasting_room(tmp_path) as room:
        for level, ben_is_right in ("hard", True), ("easy", True), ("easy", False):
            asked, right, wrong = await start(room, tmp_path, f"blind {level}")
            await room.press(asked, right if ben_is_right else wrong, "UBEN")
            await room.press(asked, wrong if level == "hard" else right, "UCAT")
            await reveal(room)
        assert "Ucat (2 in a row)" in room.latest.body
        assert await room.say("leaderboard", "UCAT") == [
            "1. Uben: 3 points, 2 of 3 right, streak 0 (best 2)\n"
            "2. Ucat (you): 2 points, 2 of 3 right, streak 2 (best 2)"
        ]
        best, now = room.bot.rounds.guesses.best_taster, time.time()
        assert (await best(("slack", "T1"), 0, now))[:4] == ("Uben", 3, 3, 2)
        assert not await best(("slack", "T1"), now, now + 9) and not await best(
            ("slack", "T2"), 0, now
        )
        assert b"Uben" not in stored_bytes(tmp_path)

        room.workspace = "T2"
        assert "Nobody" in (await room.say("leaderboard"))[0]
        room.workspace = "T1"
        await set_blocked_in(
            room.bot.database, ("slack", "T1"), {room.bot.people.of("slack", "UCAT")}
        )
        assert "Ucat" not in (await room.say("leaderboard"))[0]

        asked, right, _ = await start(room, tmp_path, user="UBEN")
        await room.press(asked, right, "UBEN")
        await room.say("forget-me", "UBEN")
        assert b"Uben" not in stored_bytes(tmp_path)
        assert len(query(tmp_path, "SELECT DISTINCT person FROM guesses")) == 1
        assert len(query(tmp_path, "SELECT 1 FROM scores")) == 1


@pytest.mark.parametrize("erase", [forget_everyone, lambda d: forget_workspace(d, "slack", "T1")])
async def test_an_erasure_takes_every_guess_and_score(tmp_path, erase):
    async with tasting_room(tmp_path) as room:
        asked, right, _ = await start(room, tmp_path)
        await room.press(asked, right, "UBEN")
        await erase(room.bot.database)
        assert not query(tmp_path, "SELECT person FROM guesses UNION SELECT person FROM scores")


async def test_a_round_that_nobody_asked_for_is_revealed_when_its_time_is_up(tmp_path):
    async with tasting_room(tmp_path) as room:
        job, content = new_round(RoundWish("hard", None, None, 0.2), "house-0", "markov")
        wanted = Unasked("slack", "T1", "C1", "today", LAYOUT, [job], content)
        async with room.bot.database.begin() as connection:
            queued = await queue_unasked(connection, [wanted])
        room.bot.dispatcher.send(queued)
        await room.bot.dispatcher.drain()
        await asyncio.sleep(0.2)
        await room.bot.rounds.settled()
        assert len(room.shown) == 1 and "Nobody guessed" in room.latest.body
        assert room.latest.footer.endswith("wine. Written by the Markov sommelier · house-0")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("test", "easy, 3 minutes"),
        ("difficult, Reds, 5", "hard, red, 5 minutes"),
        ("GPT-2 1m30s", "easy, gpt2, 90 seconds"),
        ("seq2seq 1,5 minutes", "easy, seq2seq, 90 seconds"),
        ("150 secs", "easy, 2 minutes 30 seconds"),
        ("white for half an hour", "easy, white, 30 minutes"),
        ("a 2.5-hour round", "easy, 2 hours 30 minutes"),
    ],
)
def test_a_wish_is_read_as_typed_and_again_as_stored(typed, meant):
    wish = read_wish(typed, 180, 9999)
    assert str(wish) == meant and read_wish(meant, 0, 9999) == wish


async def test_a_round_with_no_fair_note_is_called_off(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.games.puzzles.lead", lambda *_: -0.1)
    async with tasting_room(tmp_path) as room:
        await room.say("blind")
        assert "fair note" in room.latest.body and not query(tmp_path, "SELECT 1 FROM rounds")


async def test_what_cannot_be_done_is_refused_and_rounds_count_toward_the_limit(tmp_path):
    async with tasting_room(tmp_path) as room:
        for text, said in {
            "blind merlot": "can't use “merlot”",
            "blind easy hard": "Choose one",
            "blind 2 hours": "A round lasts",
            "blind 0 s": "A round lasts",
            "blind reveal": "No round is open",
        }.items():
            assert said in (await room.say(text))[0]
        asked, *_ = await start(room, tmp_path, "Blind tasting, HARD, white, 1m 30s")
        assert "hard" in asked.title and "90 seconds" in asked.footer
        for _ in range(9):
            await room.say("blind")
        assert "a lot of wine" in (await room.say("blind"))[0]


async def test_games_that_were_still_being_written_come_out_after_a_restart(tmp_path):
    async with tasting_room(tmp_path) as room:
        room.bot.worker.is_writing.clear()
        await room.say("blind hard", wait=False)
        await room.say("duel merlot 90 points", wait=False)
        await eventually(
            lambda: len(query(tmp_path, "SELECT 1 FROM posts WHERE message > ''")) == 2
        )
        placeholders = set(room.shown)
    async with tasting_room(tmp_path) as room:
        await room.bot.dispatcher.drain()
        assert set(room.shown) == placeholders
        round, duel = sorted(room.shown.values(), key=lambda reply: reply.title)
        assert "hard" in round.title and duel.title == "Duel: Merlot · 90 points"
        assert "You said" in (await room.press(round, round.buttons[0][0]))[0]
