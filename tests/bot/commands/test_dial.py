import pytest

from bot.store.dials import dials_in
from tests.support.embedded import room_in
from tests.support.home import query


@pytest.fixture
async def room(tmp_path):
    async with room_in(tmp_path) as room:
        room.is_admin = True
        yield room


async def test_a_dial_serves_its_own_workspace_until_it_is_removed(no_grace, room, tmp_path):
    await room.say("dial add Woods: pine, moss, wet bark")
    room.is_admin = False
    for command in ("dial add sea brine", "dial remove woods"):
        assert "for the admins" in (await room.say(command))[0]
    assert "woods: pine, moss, wet bark" in (await room.say("dial list"))[0]
    await room.say("pinot more woods")
    assert "wet bark" in (poured := room.latest).body

    room.workspace = "T2"
    assert "woods" not in (await room.say("dial"))[0]
    await room.say("pinot more woods")
    assert "bark" not in room.latest.body

    room.workspace, room.is_admin = "T1", True
    assert await room.say("dial remove woods") == ["Removed woods."]
    assert "has since been removed" in (await room.press(poured, "Another"))[0]
    await room.say("dial add sea brine kelp")
    assert [dial.words for dial in await dials_in(room.bot.database, ("slack", "T1"))] == [
        ["brine", "kelp"]
    ]
    await room.bot.workspaces.uninstalled("slack", "T1")
    assert query(tmp_path, "SELECT * FROM dials") == []


async def test_what_cannot_be_a_dial_is_refused_and_changes_nothing(room):
    await room.say("dial add woods pine")
    many = " ".join(a + b + "x" for a in "bcdlm" for b in "abcdefghijklmnopqrstuvwxyz")
    for command, reason in [
        ("dial add", "Give a name"),
        ("dial add sea", "Give a name"),
        ("dial add <!here> pine", "name is one word"),
        ("dial add sea brine, <@U1>", "is not a word"),
        ("dial add sea brine, fucking", "not one that I would write"),
        (f"dial add sea {many}", "100 words at most"),
        ("dial add woods moss", "taken"),
        ("dial remove oaky", "No dial called oaky"),
    ]:
        assert reason in (await room.say(command))[0]
    assert [d.words for d in await dials_in(room.bot.database, ("slack", "T1"))] == [["pine"]]
    replies = [await room.say(f"dial add d{number} pine") for number in range(20)]
    assert "Added" in replies[-2][0] and "20 dials" in replies[-1][0]
