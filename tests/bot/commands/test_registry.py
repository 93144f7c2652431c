"""Finding a command, and all that is derived from declaring one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.messages import Button, Reaction, Thumb
from bot.commands.registry import COMMANDS, Registry
from tests.bot.commands import toy
from tests.support.discord import OWNER, FakeDiscord
from tests.support.embedded import embedded_bot, room_in
from tests.support.home import eventually, query
from tests.support.slack import FakeSlack

WITH_TOY = Registry([*COMMANDS, *toy.COMMANDS])


@pytest.mark.parametrize(
    ("typed", "name", "argument"),
    [
        ("", "", ""),
        ("pinot positive", "", "pinot positive"),
        *((text, "top", "") for text in (" TOP ", "*top*", "top!")),
        ("top merlot", "", "top merlot"),
        *((text, "forget-me", "") for text in ("forget-me", "Forget me", "forgetme", "forget_me")),
        ("forget me not", "", "forget me not"),
        *((text, "help", "") for text in ("help", "`help`", "Help?")),
        ("help me choose", "help", "me choose"),
        ("help tasters", "tasters", ""),
        ("helpful merlot", "", "helpful merlot"),
        ('"Help is" merlot', "", '"Help is" merlot'),
        ("Flight of barolo", "flight", "barolo"),
        ("flight off-dry riesling", "flight", "off-dry riesling"),
        ('flight "A ripe"', "flight", '"A ripe"'),
        ("rollback wine-1a2b", "rollback", "wine-1a2b"),
        ("Let’s play blind", "blind", "blind"),
        ("blind reveal now!", "reveal", ""),
        ("show the leader board", "leaderboard", ""),
        ("duel help", "help", "duel"),
        ("stop daily", "daily", "stop"),
        ("settings add admin <@U1>", "settings admins add", "<@U1>"),
        ("settings rate limit 3", "settings limit", "3"),
        *((f"{words} Fino: dry", "note", "Fino: dry") for words in ("notes", "add a note")),
        ("notes on merlot :wine_glass:", "", "notes on merlot :wine_glass:"),
        ("notes 2", "notes show", "2"),
        ("note 2019", "note", "2019"),
        ("delete note #2", "notes delete", "#2"),
        ("show my notes", "notes", ""),
        ("export my notes", "notes export", ""),
        ("status quo", "", "status quo"),
    ],
)
def test_text_finds_its_command(typed, name, argument):
    command, rest = Registry().find(typed)
    assert (command.name, rest) == (name, argument)


@given(st.text())
def test_any_text_finds_a_command_and_any_value_survives_a_button(text):
    assert WITH_TOY.find(text)[0] in WITH_TOY.commands
    button = Button("rematch", text)
    assert Button.read(str(button)) == (button if text.isprintable() else None)


def test_a_name_cannot_be_declared_twice():
    with pytest.raises(ValueError, match="'top' is declared twice"):
        Registry([*COMMANDS, toy.CommandSpec("best", toy._shout, aliases=["Top"])])


async def test_a_new_command_is_one_file_and_one_line(tmp_path):
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord, registry=WITH_TOY),
    ):
        assert ", pair" in (await slack.command("help", "C1"))["text"]
        said = (await slack.command("help pair", "C1"))["text"]
        assert "/sommelier pair merlot   (two notes side by side)" in said
        assert "shout   (Say it loud)" in (await slack.command("help admins", "C1"))["text"]
        assert (await discord.autocomplete("pai"))[:2] == ["pai", "pair"]
        assert "shout" not in await discord.autocomplete("sho")

        assert "for this bot's admins" in (await slack.command("shout cheers", "C1"))["text"]
        assert (await slack.command("shout cheers", "C1", "UADMIN"))["text"] == "CHEERS"
        (group,) = (c for c in discord.commands if c["name"] == "sommelier-admin")
        assert {c["name"]: [o["name"] for o in c["options"]] for c in group["options"]} == {
            **{name: [] for name in ("retrain", "status", "cancel", "models")},
            **{"rollback": ["version"], "shout": ["words"]},
        }
        words = {"name": "words", "type": 3, "value": "cheers"}
        data = {"id": "2", "name": "sommelier-admin", "type": 1}
        data["options"] = [{"name": "shout", "type": 1, "options": [words]}]
        answer = await discord.interact(2, "1", OWNER, data)
        assert answer["data"]["embeds"][0]["description"] == "CHEERS"

        await slack.command("pair merlot", "C1")
        (post,) = await eventually(lambda: [m for m in slack.messages["C1"] if " or " in m["text"]])
        await slack.press(post, "Rematch")
        await eventually(lambda: len(query(tmp_path, "SELECT 1 FROM reviews")) == 4)
    poured = query(tmp_path, "SELECT post, variety FROM requests JOIN reviews USING (id)")
    assert [tuple(row.values()) for row in poured] == [*[(1, "Merlot")] * 2, *[(2, "Riesling")] * 2]


async def test_a_post_of_two_jobs_outlives_a_restart_takes_no_thumbs_and_goes_whole(tmp_path):
    async with room_in(tmp_path, WITH_TOY) as first:
        first.bot.worker.is_writing.clear()
        await first.say('pair merlot "Psst"', wait=False)
        await eventually(lambda: query(tmp_path, "SELECT 1 FROM posts WHERE message IS NOT NULL"))
    async with room_in(tmp_path, WITH_TOY) as room:
        await room.bot.dispatcher.drain()
        ((post, reply),) = room.shown.items()
        assert ([post], reply.body.count("Psst"), room.seeded) == (list(first.shown), 2, [])
        await room.bot.votes.record(Reaction("slack", post, Thumb("UBEN", "+1", 1), True, 1))
        assert not query(tmp_path, "SELECT 1 FROM reactions")
        await room.press(reply, "Remove")
        assert not query(tmp_path, "SELECT 1 FROM reviews")
