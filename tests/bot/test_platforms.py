"""One bot process, with the real slack-bolt and discord.py, against both platforms on loopback."""

import asyncio
import json
from types import SimpleNamespace

import pytest
import pytest_asyncio

from generation.request import Request
from tests.support.discord import FakeDiscord
from tests.support.home import eventually, json_lines, make_home, query, sommelier
from tests.support.running import running_bot
from tests.support.slack import BOT_USER, FakeSlack

pytestmark = pytest.mark.asyncio(loop_scope="module")
EPHEMERAL = 64


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def live(tmp_path_factory, tiny_model):
    home = make_home(tmp_path_factory.mktemp("live"), tiny_model)
    limit = {"SOMMELIER_LIMITS__PER_USER_PER_MINUTE": "15"}
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        running_bot(home, slack, discord, **limit),
    ):
        yield SimpleNamespace(home=home, slack=slack, discord=discord)


def stored(live, message):
    sql = "SELECT * FROM requests JOIN reviews USING (id) WHERE message = ?"
    (row,) = query(live.home, sql, message)
    return row


async def held(live, message, count):
    sql = "SELECT 1 FROM reactions WHERE held AND request = ?"
    await eventually(lambda: len(query(live.home, sql, stored(live, message)["id"])) == count)


async def exported(live, message):
    done = await asyncio.to_thread(sommelier, "export", SOMMELIER_HOME=live.home)
    return next(row for row in json_lines(done) if row["id"] == stored(live, message)["id"])


async def test_slack_from_command_to_vote(live, tiny_writer):
    assert await live.slack.command("pinot positive", "CMAIN") is None
    message = await live.slack.review_in("CMAIN")
    row = stored(live, message["ts"])
    title, body, footer = message["blocks"]
    assert title["text"]["text"] == "Pinot Noir · positive"
    assert body["text"]["text"] == row["text"]
    assert "Written by a model: GPT-2" in footer["elements"][0]["text"]
    assert message["reactions"] == ["+1", "-1"]
    assert len(live.slack.messages["CMAIN"]) == 1
    assert (row["state"], row["address"], row["engine"]) == ("delivered", None, "gpt2")
    assert row["steered_tokens"] > 0
    again = next(tiny_writer.pour([Request.model_validate_json(row["request"])])).result()
    assert (again.text, again.options) == (row["text"], json.loads(row["options"]))

    await live.slack.react(message, "+1", BOT_USER)
    await live.slack.react(message, "wine_glass", "UANNE")
    await live.slack.react(message, "thumbsup", "UANNE")
    await live.slack.react(message, "+1::skin-tone-3", "UANNE")
    await live.slack.react(message, "-1", "UBEN")
    await live.slack.react(message, "+1", "UCAT")
    await held(live, message["ts"], 4)
    await live.slack.react(message, "+1", "UANNE", added=False)
    await held(live, message["ts"], 3)
    review = await exported(live, message["ts"])
    assert (review["platform"], review["up"], review["down"]) == ("slack", 2, 1)


async def test_discord_from_command_to_vote(live):
    first = await live.discord.command("11", wine="riesling", sentiment="negative")
    assert first["type"] == 5
    message = await live.discord.review_in("11")
    (embed,) = message["embeds"]
    assert embed["title"] == "Riesling · negative"
    assert embed["description"] == stored(live, message["id"])["text"]
    assert message["seeds"] == ["👍", "👎"]
    assert message["allowed_mentions"] == {"parse": []}

    await live.discord.react(message, "👍🏽", 1)
    await live.discord.react(message, "👍", 1, burst=True)
    await live.discord.react(message, "👎", 2)
    await live.discord.react(message, "👍", 3)
    await live.discord.react(message, "👎", 3)
    await held(live, message["id"], 5)
    review = await exported(live, message["id"])
    assert (review["platform"], review["up"], review["down"]) == ("discord", 1, 1)

    await live.discord.react(message, "👍🏽", 1, "REMOVE")
    await held(live, message["id"], 4)
    await live.discord.react(message, "👎", 0, "REMOVE_EMOJI")
    await held(live, message["id"], 2)
    await live.discord.react(message, "", 0, "REMOVE_ALL")
    await held(live, message["id"], 0)


async def test_discord_asks_for_one_command_and_no_privileged_intent(live):
    await eventually(lambda: live.discord.socket is not None)
    (command,) = live.discord.commands
    options = [(option["name"], option["required"]) for option in command["options"]]
    assert (command["name"], options) == ("sommelier", [("wine", True), ("sentiment", False)])
    assert live.discord.intents == 9217


async def test_errors_and_help_are_private_and_queue_nothing(live):
    refusal = await live.slack.command("rieslingade", "CQUIET")
    assert refusal["response_type"] == "ephemeral"
    assert "nearest are Riesling" in refusal["text"]
    answer = await live.discord.command("12", wine="help", sentiment="neutral")
    assert answer["data"]["flags"] == EPHEMERAL
    assert "pinot positive" in answer["data"]["embeds"][0]["description"]
    assert not query(live.home, "SELECT 1 FROM requests WHERE channel IN ('CQUIET', '12')")


async def test_typed_text_stays_text(live):
    await live.slack.command('merlot markov "&lt;!channel&gt; @here *a* &amp; a"', "CTYPED")
    message = await live.slack.review_in("CTYPED")
    assert message["text"].startswith("&lt;!channel&gt; @here *a* &amp; a ")
    assert message["blocks"][1]["text"]["type"] == "plain_text"
    assert message["blocks"][1]["text"]["text"].startswith("<!channel> @here *a* & a ")

    await live.discord.command("13", wine='merlot markov "@everyone [x](https://a.invalid) <#1> a"')
    shown = (await live.discord.review_in("13"))["embeds"][0]["description"]
    assert shown.startswith("@\u200beveryone \\[x\\](https\\://a.invalid) \\<\\#1\\> a ")


async def test_slack_answers_where_it_may_not_post(live):
    await live.slack.command("merlot markov", "DPRIVATE")
    (response,) = await eventually(lambda: live.slack.responses)
    (row,) = query(
        live.home, "SELECT * FROM requests JOIN reviews USING (id) WHERE channel='DPRIVATE'"
    )
    assert (response["response_type"], response["text"]) == ("in_channel", row["text"])


async def test_a_command_delivered_twice_is_poured_once(live):
    for _ in range(2):
        await live.slack.command("merlot markov", "CTWICE", trigger="same")
    await live.slack.review_in("CTWICE")
    assert len(query(live.home, "SELECT 1 FROM requests WHERE channel = 'CTWICE'")) == 1


async def test_slack_trouble_is_waited_out_without_a_second_post(live):
    live.slack.trouble["chat.update"] = [500, 429]
    await live.slack.command("merlot markov", "CTROUBLE")
    message = await live.slack.review_in("CTROUBLE")
    assert live.slack.messages["CTROUBLE"] == [message]
    assert message["text"] == stored(live, message["ts"])["text"]


async def test_an_expired_discord_token_falls_back_to_the_bots_own(live, monkeypatch):
    monkeypatch.setattr(live.discord, "tokens_expire", True)
    await live.discord.command("14", wine="merlot markov")
    message = await live.discord.review_in("14")
    assert message["embeds"][0]["description"] == stored(live, message["id"])["text"]


async def test_one_person_is_held_to_the_limit(live):
    acks = [await live.slack.command("merlot markov", "CRUSH", "UTHIRSTY") for _ in range(16)]
    assert acks[:15] == [None] * 15
    assert "one minute" in acks[15]["text"]
    assert await live.slack.command("merlot markov", "CRUSH", "UOTHER") is None


async def test_no_user_id_or_token_is_kept_or_logged(live):
    await live.slack.command("merlot markov", "CSECRET", "USECRET")
    await live.discord.command("15", asker=424242424242, wine="merlot markov")
    await live.slack.review_in("CSECRET")
    await live.discord.review_in("15")
    rows = query(live.home, "SELECT * FROM requests WHERE channel IN ('CSECRET', '15')")
    kept = json.dumps(rows) + (live.home / "log").read_text()
    for secret in ("USECRET", "424242424242", "secret-", "/respond/", "xoxb", "xapp"):
        assert secret not in kept
