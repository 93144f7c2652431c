"""Every query of the games, on either kind of database."""

import time

import pytest

from bot.learning.feedback import gather, gather_in
from bot.store.duels import records_of
from bot.store.erasure import forget_everyone, forget_workspace
from bot.store.rated import reviews_with_votes
from tests.bot.games.support import write_telling_notes
from tests.support.databases import KINDS, new_database
from tests.support.embedded import room_in, settings_for


@pytest.mark.parametrize("kind", KINDS)
async def test_both_games_from_start_to_erasure(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SOMMELIER_DATABASE__URL", new_database(kind, tmp_path))
    monkeypatch.setattr("bot.store.guesses._SECONDS_TO_GATHER", 0)
    monkeypatch.setattr("bot.store.guesses._SHARE_OF_AGE", 0)
    async with room_in(tmp_path, platform="discord") as room:
        write_telling_notes(room.bot)
        database, place = room.bot.database, ("discord", "T1")
        await room.say("blind")
        for label, _ in (round := room.latest).buttons:
            await room.press(round, label, f"U{label}")
        await room.bot.rounds.settled()
        assert "4 guesses so far" in room.latest.footer
        assert not [row async for row in reviews_with_votes(database)]
        await room.say("blind reveal")
        await room.bot.rounds.settled()
        assert "Right, 1 of 4" in room.latest.body
        assert (await room.say("leaderboard"))[0].count("\n2. ") == 3
        assert (await room.bot.rounds.guesses.best_taster(place, 0, time.time())).points == 1

        await room.say("duel merlot")
        await room.press(room.latest, "A")
        assert "won 1, tied 0, lost 0" in (await room.say("stats"))[0]
        assert len((await gather(settings_for(tmp_path), database, 0)).reviews) == 2
        assert len((await gather_in(database, place, 0)).reviews) == 2
        assert await records_of(database, None) and await room.bot.retraining.records.votes_so_far()
        await room.say("forget-me")
        assert not await records_of(database, None)
        await forget_everyone(database)
        await forget_workspace(database, *place)
        assert "Nobody" in (await room.say("leaderboard"))[0]
