"""Fills every table by typing commands, on either kind of database, and looks through all of them
after each erasure. A new table fails here until it is filled, and so shown to be erased."""

import pytest
from sqlalchemy import select

from bot.store.audit import audit
from bot.store.check import check_database
from bot.store.erasure import forget_everyone, forget_workspace
from bot.store.schema import metadata
from bot.store.workspaces import post_counts
from tests.bot.games.support import write_telling_notes
from tests.support.databases import KINDS, new_database
from tests.support.embedded import room_in, settings_for

OF_THE_WHOLE_BOT = {"activations", "blocked", "facts", "forgotten", "house_models", "retrains"}


@pytest.fixture(params=KINDS)
async def room(request, tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_DATABASE__URL", new_database(request.param, tmp_path))
    async with room_in(tmp_path, platform="discord") as room:
        yield room


async def use_everything(room, workspace):
    room.workspace, room.is_admin = workspace, True
    for typed in (
        *("settings block 66", "daily 9am", "weekly friday 4pm", "dial add woods pine, moss, bark"),
        *("note Fino: Psst", "notes share 1", 'merlot "Psst, a"', "duel merlot"),
    ):
        await room.say(typed, "UANNE")
    await room.press(room.latest, "A", "UANNE")
    await room.say("malbec", "UBEN")
    await room.say(dict(room.latest.buttons)["Remove"]._replace(action="up"), "UANNE")
    echo = room.bot.worker.write
    write_telling_notes(room.bot)
    await room.say("blind", "UBEN")
    room.bot.worker.write = echo
    await room.press(room.latest, room.latest.buttons[0][0], "UANNE")


async def dump(room):
    async with room.bot.database.connect() as connection:
        return {
            name: sorted(map(str, await connection.execute(select(table))))
            for name, table in metadata.tables.items()
        }


def holding(tables, text):
    return {name for name, rows in tables.items() if text in str(rows)}


async def test_a_workspace_goes_from_every_table_and_takes_nothing_of_anothers(room, tmp_path):
    await use_everything(room, "TKEPT")
    before = await dump(room)
    assert {name for name, rows in before.items() if not rows} <= OF_THE_WHOLE_BOT
    await use_everything(room, "TGONE")
    await check_database(settings_for(tmp_path))
    assert await post_counts(room.bot.database) == {("discord", w): 5 for w in ("TGONE", "TKEPT")}
    await forget_workspace(room.bot.database, "discord", "TGONE")
    assert await dump(room) == before


async def test_a_person_stays_only_where_the_limits_and_reading_back_need_them(room):
    for workspace in ("T1", "T2"):
        await use_everything(room, workspace)
    anne = room.bot.people.of("discord", "UANNE")
    assert holding(await dump(room), anne) >= {"guesses", "notes", "picks", "reactions", "scores"}
    await room.say("forget-me", "UANNE")
    after = await dump(room)
    assert holding(after, anne) == {"forgotten", "requests"} and not holding(after, "Psst")
    assert holding(after, "UANNE") == {"audit_log", "schedules"}  # as an admin


async def test_a_new_key_leaves_nobodys_words_or_votes(room):
    await use_everything(room, "T1")
    await forget_everyone(room.bot.database)
    after = await dump(room)
    for user in ("UANNE", "UBEN", "66"):
        assert holding(after, room.bot.people.of("discord", user)) <= {"requests"}
    assert not holding(after, "Psst") and not holding(after, "Uben")


async def test_a_workspace_with_only_a_log_is_listed_so_that_it_can_be_erased(room):
    await audit(room.bot.database, "Anne", "rolled back")
    await audit(room.bot.database, "Anne", "removed a dial", ("discord", "T1"))
    assert await post_counts(room.bot.database) == {("discord", "T1"): 0}
