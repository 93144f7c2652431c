"""Both games through the real client libraries: a killed bot, a crowd, and a Slack DM."""

import asyncio
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from tests.bot.games.support import answer_in, write_telling_notes
from tests.support.discord import FakeDiscord
from tests.support.embedded import embedded_bot
from tests.support.home import eventually, query, sommelier
from tests.support.players import DiscordPlayers, SlackPlayers
from tests.support.running import running_bot
from tests.support.slack import FakeSlack


async def test_a_round_and_a_duel_outlive_a_killed_bot_on_both_platforms(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        tables = [
            (SlackPlayers(slack, "C1"), SlackPlayers(slack, "C2")),
            (DiscordPlayers(discord, "1"), DiscordPlayers(discord, "2")),
        ]
        async with running_bot(home, slack, discord) as bot:
            await eventually(lambda: slack.connected and discord.connected)
            for tasters, judges in tables:
                await tasters.say("blind markov")
                await judges.say("duel merlot markov")
                round, right = await tasters.offered(), answer_in(home, tasters.channel)
                assert "You said" in await tasters.press(round, right, 2)
                assert "You chose A" in await judges.press(await judges.offered(), "A", 2)
            bot.kill()
            await bot.wait()
        await eventually(lambda: not (slack.connected or discord.connected))
        discord.tokens_expire = True

        async with running_bot(home, slack, discord):
            await eventually(lambda: slack.connected and discord.connected)
            for tasters, judges in tables:
                (round,), (duel,) = tasters.messages, judges.messages
                right = answer_in(home, tasters.channel)
                wrong = next(label for label in tasters.labels(round) if label != right)
                assert f"it stands: {right}" in await tasters.press(round, wrong, 2)
                await tasters.press(round, wrong, 3)
                assert "It was" in await tasters.say("blind reveal")
                await tasters.offered("Another round")
                assert "Right, 1 of 2" in round["texts"][-1]
                assert "1 point, 1 of 1 right" in await tasters.press(round, "Leaderboard", 2)
                assert "it stands: A" in await judges.press(duel, "B", 2)
                assert (await judges.press(duel, "B", 3)).count("1 vote") == 2
                assert len(tasters.messages) == len(judges.messages) == 1


async def test_a_kill_loses_no_game_being_written_and_no_round_that_ends_meanwhile(home):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        tables = [
            [SlackPlayers(slack, f"C{n}") for n in "123"],
            [DiscordPlayers(discord, n) for n in "123"],
        ]
        async with running_bot(home, slack, discord) as bot:
            await eventually(lambda: slack.connected and discord.connected)
            for early, *_ in tables:
                await early.say("blind markov")
                await early.press(await early.offered(), answer_in(home, early.channel), 2)
            (worker,) = psutil.Process(bot.pid).children()
            worker.suspend()
            for _, tasters, judges in tables:
                await tasters.say("blind markov")
                await judges.say("duel merlot markov")
            await eventually(lambda: len(query(home, "SELECT 1 FROM posts WHERE message")) == 6)
            bot.kill()
            worker.kill()
            await bot.wait()
        await eventually(lambda: not (slack.connected or discord.connected))
        with closing(sqlite3.connect(home / "sommelier.db")) as database, database:
            database.execute("UPDATE rounds SET closes = 1, due = 1 WHERE closes IS NOT NULL")

        async with running_bot(home, slack, discord):
            await eventually(lambda: slack.connected and discord.connected)
            for early, tasters, judges in tables:
                assert "Right, 1 of 1" in (await early.offered("Another round"))["texts"][-1]
                round = await tasters.offered()
                assert "You said" in await tasters.press(round, tasters.labels(round)[0], 2)
                assert "You chose A" in await judges.press(await judges.offered(), "A", 2)
                assert len(early.messages) == len(tasters.messages) == len(judges.messages) == 1


@pytest.mark.parametrize(
    ("server", "players", "channel"),
    [(FakeSlack, SlackPlayers, "C1"), (FakeDiscord, DiscordPlayers, "1")],
)
async def test_a_crowd_is_counted_once_each_in_a_few_edits(
    tmp_path, monkeypatch, server, players, channel
):
    monkeypatch.setattr("bot.store.guesses._SECONDS_TO_GATHER", 0)
    async with server() as platform, embedded_bot(tmp_path, platform) as bot:
        write_telling_notes(bot)
        crowd = players(platform, channel)
        await crowd.say("blind")
        round, began = await crowd.offered(), time.monotonic()
        before, choices = len(round["texts"]), crowd.labels(round)
        presses = [(choices[n % 4], n) for n in [*range(200), *range(0, 200, 10)]]
        await asyncio.gather(*(crowd.tap(round, *press) for press in presses))
        await eventually(lambda: "200 guesses so far" in crowd.words(round))
        assert len(round["texts"]) - before <= 1 + (time.monotonic() - began) / 3
        await crowd.say("blind reveal")
        await crowd.offered("Leaderboard")
        assert "Right, 50 of 200" in round["texts"][-1]
        totals = "SELECT count(*) AS n, sum(played) AS played, sum(points) AS points FROM scores"
        assert query(tmp_path, totals) == [{"n": 200, "played": 200, "points": 50}]


async def test_where_slack_allows_no_edit_the_answer_is_a_second_message(tmp_path):
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack) as bot:
        write_telling_notes(bot)
        await slack.command("blind", "D1")
        (round,) = await eventually(lambda: slack.responses["D1"])
        await slack.press(round, answer_in(tmp_path, "D1"))
        mine = (await eventually(lambda: slack.responses["D1"][1:]))[0]
        await slack.press(mine, "Reveal now")
        await eventually(lambda: query(tmp_path, "SELECT 1 FROM rounds WHERE address IS NULL"))
        public = [r["text"] for r in slack.responses["D1"] if r["response_type"] == "in_channel"]
        assert len(public) == 2 and "Right, 1 of 1" in public[1]


def test_both_can_be_played_in_the_console(tmp_path):
    lines = "blind markov\n1\nleaderboard\nduel merlot markov\nb\n"
    shown = " ".join(sommelier("run", stdin=lines, SOMMELIER_HOME=tmp_path).stdout.split())
    assert (
        shown.count("What gave it away") == 1 and "of 1 right" in shown and "You chose B" in shown
    )
