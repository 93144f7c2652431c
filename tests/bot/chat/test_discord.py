"""The real discord.py, in the bot's process, against Discord on loopback."""

import asyncio

import pytest

from tests.support.discord import EPHEMERAL, MANAGE_GUILD, buttons
from tests.support.home import eventually, query, stored_bytes

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def poured(live, channel, wine="merlot markov", **options):
    assert (await live.discord.command(channel, wine=wine, **options))["type"] == 5
    return await live.discord.review_in(channel)


async def test_from_command_to_vote(live):
    message = await poured(live, "11", "riesling", sentiment="negative")
    (embed,) = message["embeds"]
    assert (embed["title"], embed["author"]["name"]) == ("Riesling · negative", "For user1")
    assert embed["description"] == live.stored(message)["text"]
    assert embed["color"] != (await poured(live, "10"))["embeds"][0]["color"]
    assert list(buttons(message)) == ["Another", "Kinder", "Harsher", "Remove"]
    assert message["seeds"] == ["👍", "👎"]

    await live.discord.react(message, "👍🏽", 1)
    await live.discord.react(message, "👍", 1, burst=True)
    await live.discord.react(message, "👍", 3)
    await live.discord.react(message, "👎\ufe0f", 3)
    await live.discord.react(message, "👍", 666)
    await live.discord.react(message, "👍🏽", 1, "REMOVE")
    await live.discord.react(message, "👎", 2)
    await live.counts(message, 1, 1)
    review = await live.exported(message)
    assert (review["platform"], review["up"], review["down"]) == ("discord", 1, 1)

    await live.discord.react(message, "👎", 0, "REMOVE_EMOJI")
    await live.counts(message, 2, 0)
    await live.discord.react(message, "", 0, "REMOVE_ALL")
    await live.counts(message, 0, 0)


async def test_it_asks_for_one_string_and_no_privileged_intent(live):
    await eventually(lambda: live.discord.connected)
    (command,) = (c for c in live.discord.commands if c["name"] == "sommelier")
    options = [(option["name"], option["required"]) for option in command["options"]]
    assert options == [("wine", True), ("sentiment", False)]
    assert live.discord.intents == 9217


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("GEWURZ", ["GEWURZ", "Gewürztraminer"]),
        ("flight pinot n", ["flight pinot n", "flight Pinot Noir"]),
        ("merlot awful", ["merlot awful"]),
        ("for", ["for", "forget-me"]),
        ("2019 caym", ["2019 caym", "2019 Caymus"]),
        ("x" * 101, []),
    ],
)
async def test_autocomplete_keeps_what_was_typed_first(live, typed, first):
    assert (await live.discord.autocomplete(typed))[: len(first) or None] == first
    assert {"Merlot", "flight"} < set(await live.discord.autocomplete(""))


@pytest.mark.parametrize(
    ("wine", "said"), [("help", "pinot positive"), ("top", "No favourites"), ("vodka", "vodka")]
)
async def test_errors_and_help_are_private_whatever_the_mood(live, wine, said):
    answer = await live.discord.command("12", wine=wine, sentiment="neutral")
    assert answer["data"]["flags"] == EPHEMERAL
    assert said in answer["data"]["embeds"][0]["description"]
    assert not query(live.home, "SELECT 1 FROM requests WHERE channel = '12'")


async def test_a_suggestion_is_a_button_that_pours(live):
    refusal = (await live.discord.command("31", wine="merlot or riesling"))["data"]
    assert refusal["flags"] == EPHEMERAL
    assert set(buttons(refusal)) == {"Merlot", "Riesling"}
    pressed = {"custom_id": buttons(refusal)["Merlot"]["custom_id"], "component_type": 2}
    await live.discord.interact(3, "31", 7001, pressed)
    assert (await live.discord.review_in("31"))["embeds"][0]["title"] == "Merlot · positive"


async def test_typed_text_stays_text(live):
    typed = "1. @everyone [x](https://a.invalid) <#1> discord.gg/x :wine_glass: a"
    shown = (await poured(live, "13", f'merlot markov "{typed}"'))["embeds"][0]["description"]
    assert shown.startswith(
        "1\\. @\u200beveryone \\[x\\](https\\://a.invalid) \\<\\#1\\> discord\\.gg/x "
        "\\:wine\\_glass: a"
    )


async def test_an_expired_token_falls_back_to_the_bots_own(live, monkeypatch):
    monkeypatch.setattr(live.discord, "tokens_expire", True)
    await live.discord.command("14", wine="flight merlot markov", sentiment="negative")
    for take in range(3):
        message = await live.discord.review_in("14", take)
        assert message["embeds"][0]["description"] == live.stored(message)["text"]
        assert message["embeds"][0]["title"] == "Merlot · negative"


@pytest.mark.parametrize(
    ("channel", "extra"),
    [
        ("15", {}),
        ("16", {"authorizing_integration_owners": {"1": "7001"}}),
        ("17", {"app_permissions": "0"}),
    ],
    ids=["cannot view", "user install", "found out by seeding"],
)
async def test_where_reactions_cannot_reach_there_are_vote_buttons(live, channel, extra):
    live.discord.hidden.add(channel)
    await live.discord.command(channel, wine="merlot markov", extra=extra)
    (message,) = await eventually(
        lambda: [m for m in live.discord.messages[channel] if "👍" in buttons(m)]
    )
    seeds = [call for call in live.discord.calls if f"/channels/{channel}/" in call]
    assert len(seeds) == (channel == "17")
    assert (await live.discord.press(message, "👍", 5))["data"]["flags"] == EPHEMERAL
    await live.counts(message, 1, 0)


async def test_buttons(live):
    message = await poured(live, "18", "merlot 90 markov")
    await live.discord.press(message, "Harsher", 7002)
    harsher = await live.discord.review_in("18", 1)
    assert harsher["embeds"][0]["title"] == "Merlot · 84 points"
    assert (await live.discord.press(harsher, "Remove"))["data"]["flags"] == EPHEMERAL
    await live.discord.press(harsher, "Remove", 7002)
    await live.discord.press(message, "Remove", 7003, permissions=MANAGE_GUILD)
    await eventually(lambda: not live.discord.messages["18"])


async def test_an_acknowledgement_that_fails_still_gets_its_review(live):
    live.discord.trouble["/callback"] = [404]
    asking = live.discord.command("19", wine="merlot markov")
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(asking)
        message = await live.discord.review_in("19")
        task.cancel()
    assert message["embeds"][0]["description"] == live.stored(message)["text"]


async def test_no_user_id_name_or_token_is_kept_or_logged(live):
    await poured(live, "20", asker=424242424242)
    await live.slack.command("forget-me", "CSECRET", "UNOBODY")  # which empties SQLite's log
    kept = stored_bytes(live.home)
    for secret in ("424242424242", "user42", "secret-", "discord-loopback"):
        assert secret.encode() not in kept
