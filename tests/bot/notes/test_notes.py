"""Members' own notes: kept, judged, private, shared, exported and erased."""

import pytest

from bot.learning.feedback import gather
from bot.notes.reading import split_label, take_points
from bot.notes.tendencies import tendencies
from bot.store.notes import Note
from bot.store.rated import reviews_with_votes
from generation.engines.critic.engine import CriticEngine
from generation.errors import SommelierError
from generation.request.tasks import ScoreRequest
from tests.bot.workspaces.test_settings import as_admin, rows_of
from tests.support.discord import EPHEMERAL, FakeDiscord
from tests.support.embedded import embedded_bot, room_in, settings_for
from tests.support.home import eventually, query, stored_bytes
from tests.support.slack import FakeSlack

FINE = "Rich and velvety, with layers of cassis, violet and cedar, and a long, gorgeous finish."
POOR = "Thin, sour and weedy, with a bitter, watery finish."


@pytest.fixture(scope="module")
def critic(house):
    return CriticEngine(house)


def hire(critic, bot):
    write = bot.worker.write

    async def with_critic(model, request):
        if isinstance(request, ScoreRequest):
            return critic.answer(request)
        return await write(model, request)

    bot.worker.write = with_critic


@pytest.fixture
async def room(tmp_path, critic):
    async with room_in(tmp_path) as room:
        hire(critic, room.bot)
        yield room


@pytest.mark.parametrize(
    ("typed", "points", "rest"),
    [
        ("Tar and roses. 93 points", 93, "Tar and roses."),
        ("Tar and roses, 88/100.", 88, "Tar and roses,"),
        ("Tar and roses (91 pts)", 91, "Tar and roses"),
        ("95 points: tar and roses", 95, "tar and roses"),
        ("90 points", 90, ""),
        ("Tar and roses 92+ pts", 92, "Tar and roses"),
        ("Tar and roses. 93", 93, "Tar and roses."),
        ("Tar. I gave it 91 points", 91, "Tar. I gave it"),
        ("Tar, though it got 95 points", None, "Tar, though it got 95 points"),
        ("Tar. It cost 95", None, "Tar. It cost 95"),
        ("Parker gave it 95 points", None, "Parker gave it 95 points"),
        ("Tar and roses. 193 points", None, "Tar and roses. 193 points"),
    ],
)
def test_a_writers_own_points(typed, points, rest):
    assert take_points(typed) == (points, rest)


@pytest.mark.parametrize(
    "label",
    [
        *(":wine_glass: Barolo", "Barolo :+1::skin-tone-3:", "<:wine:123> Barolo", "🍷 Barolo"),
        *("Fino at 10:30", "https://example.com/fino", "Barolo 2016"),
    ],
)
def test_a_label_ends_at_the_first_colon_that_is_only_a_colon(label):
    assert split_label(f"{label}: Nose: tar") == (label, " Nose: tar")


async def test_a_note_is_kept_as_it_was_typed(room, tmp_path):
    text = "Opened 1½ hours before.\n\n*Tar* & <@UBEN>'s roses™ 👩\u200d🍳 4/5"
    (said,) = await room.say(f'note "Barolo: Cannubi": \0{text}\u202e')
    assert text in said and "not your 4/5" in said
    await room.say("note Fino\nDry")
    assert query(tmp_path, "SELECT label, text FROM notes ORDER BY number") == [
        {"label": "Barolo: Cannubi", "text": text},
        {"label": "Fino", "text": "Dry"},
    ]


def test_a_taste_needs_more_than_one_bottle_and_ignores_what_is_denied():
    notes = [
        Note("", "A", "Cherry, and no vanilla.", "Syrah", "red", points=95, guess=80),
        Note("", "B", "Cherry, without vanilla.", "Syrah", "red", guess=93),
        Note("", "C", "Vanilla.", "Chardonnay", "white", guess=84),
        Note("", "D", "Vanilla and lime.", "Riesling", "white", guess=84),
    ]
    assert tendencies(notes) == (
        "You tend to like Syrah; red wines; notes of cherry. "
        "You are less keen on white wines; notes of vanilla. "
        "Your average is 89 points, and your best is A."
    )
    assert "After 1 more" in tendencies([*notes[:2], Note("", "E", "Unread.")])
    assert "No kind" in tendencies([note._replace(points=90) for note in notes])


async def test_the_critic_guesses_and_the_history_tells_a_taste(room, tmp_path):
    for label, text in [
        *((label, FINE) for label in ("2016 Barolo", "Langhe Nebbiolo")),
        *((label, POOR) for label in ("Chablis 2020", "Napa chardonnay")),
        ("Uncle Bob's plonk", "We had it on the train at 10:30."),
    ]:
        assert "The critic's guess" in (await room.say(f"note {label}: {text}"))[0]
    fine, _, poor, _, chatter = query(tmp_path, "SELECT * FROM notes ORDER BY number")
    assert fine["guess"] > poor["guess"] + 5 and chatter["guess"] is None
    assert (fine["country"], chatter["text"][-6:]) == ("Italy", "10:30.")
    (said,) = await room.say("notes")
    assert "tend to like Nebbiolo" in said and "less keen on Chardonnay" in said
    assert said.index("5. Uncle Bob") < said.index("1. 2016 Barolo")


async def test_they_are_their_owners_alone_and_train_nothing(room, tmp_path):
    await room.say(f"note Barolo: Psst. {FINE}")
    mine = room.private[-1]
    for text in ("notes", "notes export", "notes show 1", "notes share 1", "notes delete 1"):
        assert "You have no" in await as_admin(room, text)
    for label, _ in mine.buttons:
        assert "no such note" in (await room.press(mine, label, "UBEN"))[0]
    assert "Nothing has been poured" in await as_admin(room, "settings export")
    room.workspace = "T2"
    assert "You have no" in (await room.say("notes"))[0]
    assert not room.shown and not [row async for row in reviews_with_votes(room.bot.database)]

    room.workspace = "T1"
    await room.press(mine, "Share here")
    assert "Psst" in room.latest.body and "Barolo" in room.latest.title and not room.seeded
    assert not (await gather(settings_for(tmp_path), room.bot.database, 0)).reviews
    await room.say("forget-me")
    assert b"Psst" not in stored_bytes(tmp_path)


async def test_a_blocked_member_can_still_take_theirs_away(room, tmp_path):
    await room.say("note =HYPERLINK(1): @Psst; -2 and “more”")
    kept = room.private[-1]
    await as_admin(room, "settings block UANNE")
    assert "not to serve" in (await room.press(kept, "Share here"))[0]
    await room.say("notes export")
    (row,) = rows_of(room.private[-1].attachment.content)
    assert (row["label"], row["text"]) == ("'=HYPERLINK(1)", "'@Psst;' -2 and “more”")
    await room.say("notes delete 1")
    assert b"Psst" not in stored_bytes(tmp_path)

    await as_admin(room, "settings unblock UANNE")
    await room.say("note Fino: another number one")
    assert "no such note" in (await room.press(kept, "Share here"))[0]


async def test_a_note_outlasts_a_worker_that_is_down(room):
    async def down(model, request):
        raise SommelierError("The worker is not answering.")

    write, room.bot.worker.write = room.bot.worker.write, down
    assert "critic is away" in (await room.say(f"note Barolo: {FINE}"))[0]
    room.bot.worker.write = write
    assert "the critic's 9" in (await room.say("notes"))[0]


async def test_what_is_not_a_whole_note_is_neither_kept_nor_posted(room, tmp_path):
    for typed in ("note", "note Barolo", "note Barolo, with my lover", "note Barolo:", "note: ?"):
        await room.say(typed)
        assert room.private[-1].form
    assert "too long" in (await room.say("note Barolo: " + "tar " * 400))[0]
    assert not room.shown and not query(tmp_path, "SELECT 1 FROM notes")
    for request in ("note on merlot", "notes of cherry"):
        assert await room.say(request) == []
    assert len(room.seeded) == 2


async def test_a_long_history_has_pages_and_keeps_to_the_limit(room):
    said = [await room.say(f"note {'Fino ' * 29}: {'Dry. ' * 299}") for _ in range(11)]
    assert "one minute" in said[-1][0]
    assert len((await room.say("notes"))[0]) < 3000
    assert (await room.press(room.private[-1], "Older"))[0].startswith("2. Fino")


async def test_through_each_platforms_own_controls(tmp_path, critic):
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(tmp_path, slack, discord) as bot,
    ):
        hire(critic, bot)
        await slack.command("note", "C1")
        await slack.submit(label="Barolo: Cannubi", text=f"<!here> {FINE}")
        (kept,) = await eventually(lambda: slack.responses["C1"])
        assert kept["response_type"] == "ephemeral" and not slack.messages["C1"]
        await slack.press(kept, "Share here")
        await eventually(
            lambda: any("&lt;!here&gt; Rich" in m["text"] for m in slack.messages["C1"])
        )
        for _ in range(2):
            await slack.command(f"note Chablis: {POOR}", "C1", trigger="sent twice")
        await slack.command("notes export", "C1")
        ((_, content),) = await eventually(lambda: slack.direct_files["UANNE"])
        assert [row["label"] for row in rows_of(content)] == ["Barolo: Cannubi", "Chablis"]

        opened = await discord.command("1", name="sommelier-note", wine="Fino")
        kept = await discord.submit(opened, "1", text=FINE)
        await discord.command("1", name="sommelier-note", wine="Chablis", text=POOR)
        history = await discord.command("1", name="sommelier-notes")
        assert kept["data"]["flags"] == history["data"]["flags"] == EPHEMERAL
        assert "Fino" in str(history) and "Chablis" in str(history) and not discord.messages["1"]
        await discord.command("1", wine="notes share 2")
        await eventually(lambda: "weedy" in str(discord.messages["1"]))
        opened = await discord.command("1", name="sommelier-note", text="Nose: tar")
        await discord.submit(opened, "1", label="Gattinara")
        await discord.command("1", name="sommelier-note", wine="For Ann: No. 1", text="Figs")
        rows = rows_of((await discord.command("1", wine="notes export"))["files"][0])
        assert [(row["label"], row["text"]) for row in rows[2:]] == [
            ("Gattinara", "Nose: tar"),
            ("For Ann: No. 1", "Figs"),
        ]
