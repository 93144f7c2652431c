"""Duels, through the command layer and into what is learned."""

from types import SimpleNamespace

from bot.chat.messages import Button
from bot.cli.export import _dpo
from bot.learning.feedback import gather, gather_in
from bot.store.blocking import set_blocked_in
from bot.store.facts import set_fact
from bot.store.models import ActiveModel
from bot.store.palates import palate_of
from bot.store.votes import set_blocked
from bot.store.workspaces import mark_removed
from tests.bot.games.support import write_telling_notes
from tests.support.embedded import room_in, settings_for
from tests.support.home import query, stored_bytes


def sides(home):
    """Of the latest duel, A and then B."""
    return query(home, "SELECT * FROM reviews ORDER BY id")[-2:]


async def fight(room, home, votes, text="duel merlot"):
    """`votes` has, for each voter, whether they prefer GPT-2's note. Returns that note's text."""
    assert await room.say(text, f"UASKER{len(room.shown)}") == []
    winner = [side["engine"] for side in sides(home)].index("gpt2")
    for voter, agrees in votes.items():
        await room.press(room.latest, "AB"[winner if agrees else 1 - winner], voter)
    return sides(home)[winner]["text"]


async def test_writers_are_hidden_until_you_vote_and_the_first_vote_stands(tmp_path):
    async with room_in(tmp_path) as room:
        write_telling_notes(room.bot)
        await room.say("duel")
        post, (a, b) = room.latest, sides(tmp_path)
        assert post.body == f"A: {a['text']}\n\nB: {b['text']}" and not room.seeded
        assert (a["variety"], a["points"]) == (b["variety"], b["points"])
        assert {a["engine"], b["engine"]} == {"gpt2", "markov"}
        assert not any(word in str(post).lower() for word in ("gpt-2", "markov", "house", "points"))
        (said,) = await room.press(post, "B", "UBEN")
        assert said.startswith("You chose B.") and "GPT-2, house-0" in said and "Markov" in said
        (said,) = await room.press(post, "A", "UBEN")
        assert "it stands: B" in said and said.endswith(": 1 vote.") and ": 0 votes." in said
        assert "no longer" in (await room.press(post, "A", "UCAT", "C2"))[0]
        assert "no more votes" in (await room.say(Button("up", post.buttons[0][1].value)))[0]

        await room.press(post, "Remove")
        assert not query(tmp_path, "SELECT 1 FROM picks")
        assert "no longer" in (await room.press(post, "A", "UCAT"))[0]
        for text, said in {
            "duel what is barolo?": "two tasting notes",
            "duel merlot vs malbec": "between their writers",
            "duel merlot only plum, fig, GPT-2 v markov": "Only GPT-2",
        }.items():
            assert said in (await room.say(text))[0]


async def test_the_order_is_random_and_the_writers_are_those_asked_for(tmp_path):
    async with room_in(tmp_path) as room:
        write_telling_notes(room.bot)

        async def writers(text, times=1):
            seen = set()
            for _ in range(times):
                await room.say(text, f"U{len(room.shown)}")
                seen.add(tuple(f"{s['engine']} {s['model']}" for s in sides(tmp_path)))
            return seen

        assert len(await writers("duel merlot lstm vs GPT-2", 20)) == 2
        assert await writers("duel merlot markov") == {("markov house-0", "markov house-0")}
        assert await writers("duel merlot only plum, fig") == {("gpt2 house-0", "gpt2 house-0")}

        async def models():
            return {"house-0": SimpleNamespace(), "wine-1": SimpleNamespace(), "wine-2": "damaged"}

        room.bot.worker.models = models
        for version in ("wine-2", "wine-1"):
            await ActiveModel(room.bot.database, "wine").activate(version, "test")
        assert set(*await writers("duel merlot markov")) == {"markov house-0", "markov wine-1"}
        assert set(*await writers("duel house-0 vs wine-1")) == {"gpt2 house-0", "gpt2 wine-1"}


async def test_a_win_rate_counts_duels_and_only_this_workspaces(tmp_path):
    async with room_in(tmp_path) as room:
        write_telling_notes(room.bot)
        await fight(room, tmp_path, {f"U{n}": True for n in range(9)})
        for votes in {"U1": True}, {"U1": True, "U2": False}, {"U3": False}, {}:
            await fight(room, tmp_path, votes)
        (said,) = await room.say("stats")
        assert "62% win rate (22% to 91%); won 2, tied 1, lost 1" in said
        assert said.splitlines()[-1].startswith("GPT-2, house-0 against ")
        await set_blocked(room.bot.database, {room.bot.people.of("slack", "U3")})
        await room.say("forget-me", "U2")
        assert "won 3, tied 0, lost 0" in (await room.say("stats"))[0]
        room.workspace = "T2"
        await room.say("merlot")
        assert "win rate" not in (await room.say("stats"))[0]


async def test_duels_are_learned_from_as_pairs_under_the_rules_for_thumbs(tmp_path):
    settings = settings_for(tmp_path)
    async with room_in(tmp_path) as room:
        write_telling_notes(room.bot)
        database = room.bot.database
        await set_fact(database, "slack home", "T1")
        await room.say("merlot")  # nobody gives thumbs here, so its having none says nothing
        best = await fight(room, tmp_path, {"U1": True, "U2": True, "U3": False, "U4": True})
        await fight(room, tmp_path, {"U1": True, "U2": False})
        await fight(room, tmp_path, {"U1": True}, "duel merlot with quokka")
        assert (await palate_of(database, ("slack", "T1")))[1]
        assert await room.bot.retraining.slack.needs_asking()
        assert not (await gather(settings, database, 0)).reviews

        await room.bot.retraining.slack.answer(True)
        for gathered in (
            await gather(settings, database, 0),
            await gather_in(database, ("slack", "T1"), 0),
        ):
            found = {(r.text == best, r.votes, r.pair) for r in gathered.reviews}
            assert found == {(True, 2, 0), (False, -2, 0)} and gathered.voters == 4
        assert not (await gather_in(database, ("slack", "T2"), 0)).reviews
        (pair,) = [row async for row in _dpo(settings, database)]
        assert pair["chosen"] == f" {best}" != pair["rejected"] and "Merlot" in pair["prompt"]

        await set_blocked_in(database, ("slack", "T1"), {room.bot.people.of("slack", "U4")})
        here, shared = (
            await gather_in(database, ("slack", "T1"), 0),
            await gather(settings, database, 0),
        )
        assert [max(r.votes for r in each.reviews) for each in (here, shared)] == [1, 2]
        await mark_removed(database, ("slack", "T1"), 0)
        await set_fact(database, "slack home", "T1")
        assert not (await gather(settings, database, 0)).reviews

        await room.say("forget-me", "UASKER3")
        assert b"quokka" not in stored_bytes(tmp_path)
