"""`settings`: what a workspace's admins can change, and what they cannot reach."""

import csv
import io

import pytest

from bot.chat.messages import Reaction, Thumb
from bot.learning.feedback import gather, gather_in
from bot.store.erasure import forget_everyone
from bot.store.people import new_key
from tests.support.discord import EPHEMERAL, MANAGE_GUILD, FakeDiscord
from tests.support.embedded import embedded_bot, room_in, settings_for
from tests.support.home import eventually, query
from tests.support.slack import FakeSlack


@pytest.fixture
async def room(tmp_path):
    async with room_in(tmp_path) as room:
        yield room


async def as_admin(room, text, user="UBOSS", **how):
    room.is_admin = True
    try:
        return (await room.say(text, user, **how))[0]
    finally:
        room.is_admin = False


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


async def test_every_form_of_it_is_for_admins_alone(room):
    for command in room.bot.registry.commands:
        if command.name.startswith(("settings", "daily", "weekly")):
            for action in (command, *command.buttons):
                assert action.permission.name == "WORKSPACE_ADMIN"
            assert "admins of this workspace" in (await room.say(command.name))[0]


async def test_channels_and_blocks_hold_in_one_workspace_and_lock_no_admin_out(room):
    await as_admin(room, "settings channels add <#C2|wine>, C3")
    await as_admin(room, "settings block <@UTROLL|troll> UOTHERBOSS")
    assert "don't pour in this" in (await room.say("merlot"))[0]
    assert "not to serve you" in (await room.say("merlot", "UTROLL", "C2"))[0]
    assert await room.say("merlot", "UANNE", "C2") == []
    assert "I have erased" in (await room.say("forget-me", "UTROLL"))[0]

    room.workspace = "T2"
    assert await room.say("merlot", "UTROLL") == []
    assert "No admin has" in await as_admin(room, "settings log")
    room.workspace = "T1"

    await as_admin(room, "settings unblock UOTHERBOSS", "UOTHERBOSS", channel="C9")
    assert "opened every channel" in await as_admin(room, "settings channels remove C2 C3")
    log = await as_admin(room, "settings log")
    for entry in "UBOSS) added C2 and C3", "blocked UTROLL and", "UOTHERBOSS) unblocked":
        assert entry in log


async def test_a_further_admin_manages_one_workspace_and_never_the_bot(tmp_path):
    (tmp_path / "bot.toml").write_text("[access]\nadmin_workspaces = ['T1']")
    async with room_in(tmp_path) as room:
        await as_admin(room, "settings admins add UBEN")
        assert "Further admins: UBEN" in (await room.say("settings", "UBEN"))[0]
        for command in ("retrain", "rollback", "models", "status"):
            assert "this bot's admins" in (await room.say(command, "UBEN"))[0]
        await room.say("merlot")
        assert await room.press(room.latest, "Remove", "UBEN") == []
        room.workspace = "T2"
        assert "admins of this workspace" in (await room.say("settings", "UBEN"))[0]
        room.workspace = "T1"
        await room.say("settings admins remove UBEN", "UBEN")
        assert "admins of this workspace" in (await room.say("settings", "UBEN"))[0]


async def test_bad_input_is_refused_and_changes_nothing(tmp_path):
    (tmp_path / "bot.toml").write_text("[access]\nchannels = ['C1']")
    async with room_in(tmp_path) as room:
        await as_admin(room, "settings admins add UBEN")
        before = query(
            tmp_path, "SELECT settings, (SELECT count(*) FROM audit_log) FROM workspaces"
        )
        for typed, said in {
            **{f"limit {number}": "from 1 to 10" for number in ("11", "0", "-1", "1.5", "²", "x")},
            "engine critic": "The engines are",
            "block UBOSS": "yourself",
            "block UBEN": "both blocked and an admin",
            "block UTROLL @anne": "which person @anne",
            "block <#C1>": "which person",
            "unblock UANNE": "not on that list",
            "channels add C2": "does not let me",
            "block " + " ".join(f"U{number}" for number in range(101)): "100 at most",
            "train_on_votes true": "I don't know",
            "log 0": "needs a number",
        }.items():
            assert said in await as_admin(room, f"settings {typed}")
        after = query(tmp_path, "SELECT settings, (SELECT count(*) FROM audit_log) FROM workspaces")
        assert after == before


async def test_the_default_engine_gives_way_to_one_that_is_named(room, tmp_path):
    await as_admin(room, "settings engine Markov")
    wanted = {
        **dict.fromkeys(["merlot", "invent", "complete Ripe and", 'merlot "GPT is"'], "markov"),
        **dict.fromkeys(["merlot gpt-2", "invent gpt2", "complete gpt2 Ripe and"], "gpt2"),
        **{"merlot lstm": "lstm", "poem merlot": None, "merlot only plum, cocoa": "gpt2"},
    }
    for text in wanted:
        assert await room.say(text) == []
    room.workspace = "T2"
    await room.say("merlot", "UBEN")
    asked = query(tmp_path, "SELECT request ->> 'engine' AS engine FROM requests ORDER BY id")
    assert [row["engine"] for row in asked] == [*wanted.values(), "gpt2"]


async def test_the_limit_counts_here_alone_and_never_lifts_the_operators(tmp_path):
    async with room_in(tmp_path) as room:
        await as_admin(room, "settings limit 2")
        for workspace, served in ("T2", 3), ("T1", 2):
            room.workspace = workspace
            assert [await room.say("merlot") for _ in range(3)].count([]) == served
    (tmp_path / "bot.toml").write_text("[limits]\nper_user_per_minute = 1")
    async with room_in(tmp_path) as room:
        assert [await room.say("merlot", "UBEN") for _ in range(2)].count([]) == 1
        assert "1 a minute" in await as_admin(room, "settings")


async def test_a_blocked_persons_votes_leave_this_workspace_but_not_the_shared_model(tmp_path):
    async def vote(room, workspace):
        room.workspace = workspace
        await room.say("merlot", "1")
        for user in "67":
            thumb = Thumb(user, "👍", 1)
            await room.bot.votes.record(Reaction("discord", room.seeded[-1], thumb, True, 2e9))

    def ups():
        return [row["up"] for row in query(tmp_path, "SELECT up FROM standings ORDER BY id")]

    async with room_in(tmp_path, platform="discord") as room:
        database = room.bot.database
        for workspace in ("20", "10"):
            await vote(room, workspace)
        await as_admin(room, "settings block <@!6>")
        await vote(room, "10")
        assert ups() == [2, 1, 1]
        assert [r.votes for r in (await gather_in(database, ("discord", "10"), 0)).reviews] == [
            1,
            1,
        ]
        shared = await gather(settings_for(tmp_path), database, 0)
        assert [review.votes for review in shared.reviews] == [2, 2, 2]
        await as_admin(room, "settings unblock 6")
        assert ups() == [2, 2, 2]
        await as_admin(room, "settings block 7")
        await forget_everyone(database)
        await new_key(database, tmp_path)
    async with room_in(tmp_path, platform="discord") as room:
        await vote(room, "10")
        assert ups()[-1] == 1


async def test_an_export_has_its_own_reviews_and_no_words_from_another_channel(room):
    room.workspace = "T2"
    await room.say("syrah")
    room.workspace = "T1"
    await room.say('merlot "=SUM(A1) is"')
    await room.say('merlot "Our merger is"', channel="CBOARD")
    await room.say("riesling", channel="CBOARD")
    await room.say("malbec")
    await room.press(room.latest, "Remove")
    assert "Left out: 1 with words" in await as_admin(room, "settings export")
    typed, plain = rows_of(room.private[-1].attachment.content)
    assert (typed["text"][:9], plain["variety"]) == ("'=SUM(A1)", "Riesling")
    assert "exported the reviews" in await as_admin(room, "settings log")
    assert "enough exports" in [await as_admin(room, "settings export") for _ in range(3)][-1]


async def test_a_form_that_was_left_open_undoes_nobodys_change(room):
    await as_admin(room, "settings change")
    form = room.private[-1].form
    answers = {field.name: field.value for field in form.fields}
    await as_admin(room, "settings block UTROLL")
    assert "Someone else" in await as_admin(room, form.submit, answers=answers | {"limit": "3"})
    assert "Blocked: UTROLL" in await as_admin(room, "settings")


async def test_through_each_platforms_own_controls(tmp_path):
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord),
    ):
        await slack.command("merlot", "C1")
        await slack.review_in("C1")
        await slack.command("settings change", "C1", "UADMIN")
        await slack.submit("UADMIN", blocked_users=["UTROLL"], engine="markov", limit="99")
        assert "from 1 to 10" in slack.modals["UADMIN"]["blocks"][0]["text"]["text"]
        await slack.submit("UADMIN", limit="3")
        (said,) = await eventually(lambda: slack.responses["C1"])
        assert said["text"].startswith(
            "You blocked UTROLL; set the engine to markov; set the limit"
        )
        assert "not to serve" in (await slack.command("merlot", "C1", "UTROLL"))["text"]
        await slack.press(said, "Export", "UADMIN")
        ((_, content),) = await eventually(lambda: slack.direct_files["UADMIN"])
        assert [row["variety"] for row in rows_of(content)] == ["Merlot"]

        def settings(action, asker=7001, permissions=MANAGE_GUILD):
            extra = {"permissions": permissions}
            return discord.command("1", asker, extra, name="sommelier-settings", action=action)

        await discord.command("1", wine="riesling")
        await discord.review_in("1")
        opened = await settings("change")
        await discord.submit(opened, "1", 7002, admins=["7002"])  # no admin, with an admin's form
        assert "admins of this" in str(await settings("log", 7002, 0))
        await discord.submit(opened, "1", permissions=MANAGE_GUILD, admins=["7002"], channels=["1"])
        assert "don't pour in this" in str(await discord.command("2", wine="merlot"))
        exported = await settings("export", 7002, 0)
        assert exported["data"]["flags"] == EPHEMERAL
        assert [row["variety"] for row in rows_of(exported["files"][0])] == ["Riesling"]
