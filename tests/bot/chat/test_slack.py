"""The real slack-bolt, in the bot's process, against Slack on loopback."""

import asyncio
import json
import time

import pytest

from generation.request.tasks import REQUEST
from tests.support.home import eventually, query, stored_bytes
from tests.support.slack import BOT_USER

pytestmark = pytest.mark.asyncio(loop_scope="module")


def labels(message):
    return [button["text"]["text"] for button in message["blocks"][-1]["elements"]]


def title(message):
    return message["blocks"][0]["text"]["text"]


async def poured(live, channel, text="merlot markov", user="UANNE"):
    before = len(live.slack.messages[channel])
    assert await live.slack.command(text, channel, user) is None
    return await live.slack.review_in(channel, before)


async def test_from_command_to_vote(live, tiny_writer):
    await poured(live, "CWARM", "merlot")  # so that the next is poured alone
    message = await poured(live, "CMAIN", "pinot positive")
    row = live.stored(message)
    _, body, notes, _ = message["blocks"]
    assert title(message) == "🍷 Pinot Noir · positive"
    assert body["text"]["text"] == row["text"]
    credit, byline = (note["text"] for note in notes["elements"])
    assert (credit, byline) == (f"Written by a model: GPT-2 · {row['model']}", "For an@here")
    assert labels(message) == ["Another", "Kinder", "Harsher", "Remove"]
    assert (message["seeds"], live.slack.messages["CMAIN"]) == (["+1", "-1"], [message])
    assert (row["state"], row["address"], row["engine"]) == ("delivered", None, "gpt2")
    assert row["steered_tokens"] > 0
    again = next(tiny_writer.pour([REQUEST.validate_json(row["request"])])).result()
    assert (again.text, again.options) == (row["text"], json.loads(row["options"]))

    await live.slack.react(message, "+1", BOT_USER)
    await live.slack.react(message, "wine_glass", "UANNE")
    await live.slack.react(message, "+1", "UBLOCKED")
    await live.slack.react(message, "thumbsup", "UANNE")
    await live.slack.react(message, "+1::skin-tone-3", "UANNE")
    await live.slack.react(message, "+1", "UCAT")
    await live.slack.react(message, "+1", "UANNE", added=False)
    await live.slack.react(message, "+1", "UDAN", added=False)
    await live.slack.react(message, "+1", "UDAN", at=time.time() - 60)
    await live.slack.react(message, "-1", "UBEN")
    await live.counts(message, 2, 1)
    review = await live.exported(message)
    assert (review["platform"], review["up"], review["down"]) == ("slack", 2, 1)


@pytest.mark.parametrize(
    ("text", "user", "said"),
    [
        ("rieslingade", "UANNE", "nearest are Riesling"),
        ("help", "UANNE", "/sommelier pinot positive"),
        ("merlot " * 600, "UANNE", "500 characters"),
        ("merlot", "UBLOCKED", "not to serve you"),
        ("forget-me", "UBLOCKED", "erased your votes"),
    ],
)
async def test_errors_and_help_are_private_and_queue_nothing(live, text, user, said):
    reply = await live.slack.command(text, "CQUIET", user)
    assert reply["response_type"] == "ephemeral"
    assert said in reply["text"]
    assert not query(live.home, "SELECT 1 FROM requests WHERE channel = 'CQUIET'")


async def test_a_suggestion_is_a_button_that_pours(live):
    refusal = await live.slack.command("merlot or riesling", "CSUGGEST")
    await live.slack.press(refusal | {"team": "T1", "channel": "CSUGGEST"}, "Merlot")
    assert live.stored(await live.slack.review_in("CSUGGEST"))["variety"] == "Merlot"


async def test_a_fact_is_posted_with_its_source_and_a_pairing_takes_votes(live):
    await live.slack.command("what is barolo?", "CFACT")
    posted = live.slack.messages["CFACT"]
    (fact,) = await eventually(lambda: [m for m in posted if "Looked up" in str(m["blocks"])])
    assert "Nebbiolo" in live.stored(fact)["text"]
    assert [button["text"]["text"] for button in fact["blocks"][-1]["elements"]] == ["Remove"]
    assert query(live.home, "SELECT 1 FROM requests WHERE NOT votable")
    await live.slack.command("what goes with duck? markov", "CPAIR")
    pairing = await live.slack.review_in("CPAIR")
    assert "cherry sauce" in str(pairing["blocks"])
    await live.slack.react(pairing, "+1", "UBEN")
    await live.counts(pairing, 1, 0)


async def test_typed_text_stays_text(live):
    message = await poured(live, "CTYPED", 'merlot markov "&lt;!channel&gt; @here *a* &amp; a"')
    assert message["text"].startswith("&lt;!channel&gt; @here *a* &amp; a ")
    assert message["blocks"][1]["text"]["text"].startswith("<!channel> @here *a* & a ")
    assert (message["parse"], message["mrkdwn"], message["unfurl_links"]) == ("none", False, False)


async def test_buttons_pour_again_kinder_and_harsher(live):
    first = await poured(live, "CBUTTONS", "88 points markov with fig")
    wine = live.stored(first)["variety"]
    for number, (label, points) in enumerate({"Another": 88, "Kinder": 94, "Harsher": 82}.items()):
        await live.slack.press(first, label, "UBEN")
        message = await live.slack.review_in("CBUTTONS", number + 1)
        assert title(message).endswith(f"{wine} · {points} points · with fig")
        assert message["text"] != first["text"]
    await live.slack.press(await poured(live, "CBUTTONS", "merlot 100 points markov"), "Kinder")
    (refusal,) = await eventually(lambda: live.slack.responses["CBUTTONS"])
    assert (refusal["response_type"], "as kind as I get" in refusal["text"]) == ("ephemeral", True)


async def test_a_button_works_only_in_its_own_channel(live):
    message = await poured(live, "CSECRETS", 'merlot markov "Our merger is"')
    await live.slack.press(message | {"channel": "CELSEWHERE"}, "Another")
    (refusal,) = await eventually(lambda: live.slack.responses["CELSEWHERE"])
    assert "no longer have" in refusal["text"]


@pytest.mark.parametrize(
    ("user", "may"),
    [
        ("UANNE", True),
        ("UADMIN", True),
        ("UOPERATOR", True),
        ("UBEN", False),
        ("UADMINGUEST", False),
    ],
)
async def test_remove_is_for_the_asker_and_admins(live, user, may):
    channel = f"CREMOVE{user}"
    message = await poured(live, channel)
    await live.slack.press(message, "Remove", user)
    await eventually(
        lambda: live.slack.responses[channel] or live.stored(message)["state"] == "removed"
    )
    assert live.slack.messages[channel] == ([] if may else [message])


@pytest.mark.parametrize("channel", ["DPRIVATE", "GUNINVITED", "CROFILES"])
async def test_where_it_may_not_post_the_review_comes_with_vote_buttons(live, channel):
    await live.slack.command("merlot markov", channel)
    (response,) = await eventually(lambda: live.slack.responses[channel])
    assert (response["response_type"], labels(response)[:2]) == ("in_channel", ["👍", "👎"])
    for label, user in ("👍", "UANNE"), ("👍", "UBEN"), ("👎", "UBEN"):
        await live.slack.press(response, label, user)
    sql = "SELECT 1 FROM standings WHERE channel = ? AND up = 1 AND down = 1"
    await eventually(lambda: query(live.home, sql, channel))
    await live.slack.press(response, "Another")
    await eventually(lambda: len(live.slack.responses[channel]) == 5)
    assert live.slack.responses[channel][0] is response


async def test_a_reply_that_may_have_arrived_is_repeated_only_in_private(live):
    live.slack.trouble[""] = [500] * 3  # for the placeholder's first tries
    await live.slack.command("merlot markov", "DDOUBT")
    await eventually(lambda: not live.slack.trouble[""])
    live.slack.trouble[next(reversed(live.slack._reply_addresses))] = [500]
    (response,) = await eventually(lambda: live.slack.responses["DDOUBT"])
    assert response["response_type"] == "ephemeral"


async def test_a_flight_is_three_takes_on_one_wine(live):
    await live.slack.command("Flight of markov", "CFLIGHT")
    await live.slack.review_in("CFLIGHT", 2)
    takes = live.slack.messages["CFLIGHT"]
    assert all(f"Take {n}" in str(take["blocks"]) for n, take in enumerate(takes, start=1))
    assert len({title(take) for take in takes}) == 1
    assert len({take["text"] for take in takes}) == 3
    await live.slack.react(takes[1], "+1", "UANNE")
    await live.counts(takes[1], 1, 0)
    await live.counts(takes[0], 0, 0)


async def test_top_is_this_channels_best_by_lower_bound_without_typed_text(live):
    votes = {"merlot": (1, 0), "riesling": (8, 1), 'merlot "Typed"': (9, 0), "nebbiolo": (1, 2)}
    texts = []
    for text, (up, down) in votes.items():
        message = await poured(live, "CTOP", f"markov {text}")
        texts.append(message["text"])
        for voter in range(up + down):
            await live.slack.react(message, "+1" if voter < up else "-1", f"U{voter}")
        await live.counts(message, up, down)
    listed = (await live.slack.command("top", "CTOP"))["text"]
    assert listed == f"Riesling · 👍 8  👎 1\n{texts[1]}\n\nMerlot · 👍 1  👎 0\n{texts[0]}"
    assert "No favourites" in (await live.slack.command("top", "CEMPTY"))["text"]


async def test_stats_count_this_workspace_alone(live):
    await live.slack.command("merlot markov", "CSTATS", team="T2")
    message = await live.slack.review_in("CSTATS")
    await live.slack.react(message, "+1", "UANNE")
    await live.counts(message, 1, 0)
    said = (await live.slack.command("stats", "CSTATS", team="T2"))["text"]
    assert said.startswith("1 poured · 👍 1 · 👎 0\n")
    assert said.endswith("1 poured, 100% approval (21% to 100%)")
    (chart,) = await eventually(lambda: live.slack.responses["CSTATS"])
    assert chart["response_type"] == "ephemeral"
    assert live.slack.files[chart["blocks"][0]["slack_file"]["id"]].startswith(b"\x89PNG")


async def test_stats_are_text_for_an_app_that_may_not_upload(live, monkeypatch):
    monkeypatch.setattr(live.slack, "scopes", live.slack.scopes.replace(",files:write", ""))
    message = await poured(live, "CNOFILES")
    await live.slack.react(message, "+1", "UANNE")
    await live.counts(message, 1, 0)
    assert "approval" in (await live.slack.command("stats", "CNOFILES"))["text"]
    await poured(live, "CNOFILES")
    assert not live.slack.responses["CNOFILES"]


async def test_a_command_delivered_twice_is_poured_once(live):
    for _ in range(2):
        await live.slack.command("merlot markov", "CTWICE", trigger="same")
    await live.slack.review_in("CTWICE")
    assert len(query(live.home, "SELECT 1 FROM requests WHERE channel = 'CTWICE'")) == 1


async def test_a_deleted_placeholder_is_replaced(live):
    live.slack.trouble["chat.update"] = [500, 429, 500]
    await live.slack.command("merlot markov", "CDELETED")
    (await eventually(lambda: live.slack.messages["CDELETED"])).clear()
    message = await live.slack.review_in("CDELETED")
    assert live.slack.messages["CDELETED"] == [message]
    assert message["text"] == live.stored(message)["text"]


async def test_a_rate_limit_is_waited_out(live, monkeypatch):
    live.slack.joined.add("CLIMITED")
    monkeypatch.setattr(live.slack, "calls_a_second", 2)
    await live.slack.command("flight merlot markov", "CLIMITED")
    await live.slack.review_in("CLIMITED", 2)
    assert len(live.slack.messages["CLIMITED"]) == 3


async def test_one_person_is_held_to_the_limit(live):
    rush = (live.slack.command("merlot markov", "CRUSH", "UTHIRSTY") for _ in range(41))
    (refusal,) = filter(None, await asyncio.gather(*rush))
    assert "one minute" in refusal["text"]
    assert await live.slack.command("merlot markov", "CRUSH", "UOTHER") is None
    await live.slack.review_in("CRUSH", 40)


async def test_no_user_id_name_or_token_is_kept_or_logged(live):
    await poured(live, "CSECRET", user="USECRETIVE")
    await live.slack.command("forget-me", "CSECRET", "UNOBODY")  # which empties SQLite's log
    kept = stored_bytes(live.home)
    for secret in ("USECRETIVE", "se@here", "/respond/", "xoxb", "xapp"):
        assert secret.encode() not in kept
