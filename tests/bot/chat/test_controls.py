"""Forms, files, direct messages and options, through each platform's real library."""

import json
from dataclasses import replace
from unittest.mock import patch

import pytest
import pytest_asyncio
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from bot.chat.messages import Attachment, Button, Field, Form, Reply, Unreachable
from bot.chat.terminal import fill_in
from bot.commands.registry import COMMANDS, Registry
from bot.commands.spec import Argument, ButtonSpec, CommandSpec, Option
from tests.bot.conftest import Live
from tests.support.discord import EPHEMERAL, FakeDiscord
from tests.support.embedded import embedded_bot
from tests.support.home import eventually
from tests.support.slack import FakeSlack

pytestmark = pytest.mark.asyncio(loop_scope="module")

FIELDS = [
    Field("wine", "Wine"),
    Field("words", "What you thought, in as many words as you like", kind="paragraph"),
    Field("size", "Size", "glass", choices=[("A glass", "glass"), ("A bottle", "bottle")]),
    Field("guests", "Guests", "71 72", "people", is_required=False),
    Field("rooms", "Rooms", kind="channels", hint="Anywhere, if empty", is_required=False),
]
FORM = Form("An order, with a rather long title", Button("ordered", "7"), FIELDS)
ANSWERS = {"wine": "Fino", "words": "a\n<b> &amp;", "size": "glass", "guests": "71 72", "rooms": ""}


async def _order(call):
    if call.argument == "file":
        return Reply("Your orders.", attachment=Attachment("orders.csv", b"a,b\n"))
    if call.argument == "crowd":
        crowd = replace(FIELDS[3], value=" ".join(map(str, range(100, 130))))
        return Reply("", form=FORM._replace(fields=[*FIELDS[:3], crowd]))
    return Reply(call.argument) if call.argument else Reply("Type: order WINE", form=FORM)


async def _ordered(call):
    answers = call.command.answers
    if answers["wine"] == "vodka":
        again = [replace(field, value=answers[field.name]) for field in FIELDS]
        return Reply("That is no wine.", form=FORM._replace(fields=again))
    return Reply(json.dumps([call.argument, call.command.channel, answers]))


ORDER = CommandSpec(
    "order",
    _order,
    summary="order a wine",
    argument=Argument("order", "Any"),
    options=[
        Option("size", "How much", choices=["glass", "bottle"], typed_as="a {} of"),
        Option("wine", "Which", is_required=True),
    ],
    buttons=[ButtonSpec("ordered", _ordered)],
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def live(tmp_path_factory):
    home, registry = tmp_path_factory.mktemp("controls"), Registry([*COMMANDS, ORDER])
    async with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        embedded_bot(home, slack, discord, registry=registry) as bot,
    ):
        live = Live(home, slack, discord)
        live.chats = bot.dispatcher._chats
        yield live


def said(answer):
    assert answer["data"]["flags"] == EPHEMERAL
    return answer["data"]["embeds"][0]["description"]


def as_json(answer):
    return json.loads(said(answer).replace("\\\\", "\0").replace("\\", "").replace("\0", "\\"))


async def test_a_slack_form_comes_back_as_a_command_and_a_refusal_loses_nothing(live):
    slack = live.slack
    assert not await slack.command("order", "C1")
    await slack.submit(wine="vodka", words=ANSWERS["words"])
    assert slack.modals["UANNE"]["blocks"][0]["text"]["text"] == "That is no wine."
    await slack.submit(wine="Fino")
    (answer,) = await eventually(lambda: slack.responses["C1"])
    assert answer["response_type"] == "ephemeral"
    assert json.loads(answer["blocks"][0]["text"]["text"]) == ["7", "C1", ANSWERS]


async def test_a_slack_form_left_open_for_long_is_answered_by_direct_message(live):
    await live.slack.command("order", "C2", "USLOW")
    live.slack.expire_reply_addresses()
    await live.slack.submit("USLOW", wine="Fino", words="Dry", size="bottle", guests=[])
    (answer,) = await eventually(lambda: live.slack.direct("USLOW"))
    assert '"size": "bottle", "guests": ""' in answer["text"]


async def test_where_a_form_cannot_open_the_reply_says_what_to_type(live):
    live.slack.trouble["views.open"] = [500]
    await live.slack.command("order", "C3")
    assert "Type: order WINE" in (await eventually(lambda: live.slack.responses["C3"]))[0]["text"]
    live.discord.trouble["/callback"] = [400]
    assert "Type: order WINE" in said(await live.discord.command("1", wine="order"))


async def test_a_discord_form_comes_back_as_a_command_and_a_refusal_loses_nothing(live):
    opened = await live.discord.command("1", wine="order")
    answer = await live.discord.submit(opened, "1", wine="Fino", words=ANSWERS["words"])
    assert as_json(answer) == ["7", "1", ANSWERS]
    refusal = said(await live.discord.submit(opened, "1", wine="vodka", words="Long words"))
    assert refusal.startswith("That is no wine.") and "Long words" in refusal


async def test_a_list_too_long_for_discords_picker_is_kept_whole(live):
    opened = await live.discord.command("1", wine="order crowd")
    answer = await live.discord.submit(opened, "1", wine="Fino", words="Dry")
    assert len(as_json(answer)[2]["guests"].split()) == 30


async def test_a_form_in_a_terminal_asks_until_each_answer_fits():
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("\rFino\rDry\rx\r\x15bottle\r\r\r")
        changes = {"words": "Dry", "size": "bottle"}
        assert await fill_in(FORM) == ANSWERS | changes
        keys.send_text("Fino\r\x03")
        assert await fill_in(FORM) is None


async def test_a_file_reaches_only_its_asker(live):
    await live.slack.command("order file", "C4", "UFILE")
    assert await eventually(lambda: live.slack.direct_files["UFILE"]) == [("orders.csv", b"a,b\n")]
    answer = await live.discord.command("1", wine="order file")
    assert (said(answer), answer["files"]) == ("Your orders.", [b"a,b\n"])
    small = {"attachment_size_limit": 3}
    assert "could not send" in said(await live.discord.command("1", extra=small, wine="order file"))


@pytest.mark.parametrize(
    ("lack", "step"),
    [
        ({"scopes": "chat:write"}, "scope files:write"),
        ({"has_messages_tab": False}, "Messages tab"),
    ],
)
async def test_an_older_slack_app_is_told_what_a_file_needs(live, lack, step):
    channel = f"C{len(step)}"
    with patch.multiple(live.slack, **lack):
        await live.slack.command("order file", channel)
        assert step in (await eventually(lambda: live.slack.responses[channel]))[0]["text"]


async def test_direct_messages(live):
    await live.chats["slack"].tell("T1", "UTOLD", Reply("It stopped."))
    assert [message["text"] for message in live.slack.direct("UTOLD")] == ["It stopped."]
    await live.chats["discord"].tell("500", "81", Reply("It stopped."))
    assert [message["texts"] for message in live.discord.direct(81)] == [["It stopped."]]
    live.discord.no_direct_messages.add(82)
    with pytest.raises(Unreachable):
        await live.chats["discord"].tell("500", "82", Reply("It stopped."))


async def test_autocomplete_keeps_room_for_wines_however_many_commands_there_are(live):
    offered = await live.discord.autocomplete("")
    assert {"Riesling", "flight", "help"} < set(offered) and "order" not in offered
    assert "order" in await live.discord.autocomplete("ord")


async def test_options_make_a_discord_command_that_types_the_words(live):
    (command,) = (c for c in live.discord.commands if c["name"] == "sommelier-order")
    wine, size = command["options"]
    assert (wine["required"], size["required"], wine["description"]) == (True, False, "Which")
    assert [choice["value"] for choice in size["choices"]] == ["glass", "bottle"]
    ask = live.discord.command
    assert said(await ask("1", name="sommelier-order", wine="{0}")) == "{0}"
    both = await ask("1", name="sommelier-order", wine="Fino", size="glass")
    assert said(both) == "a glass of Fino"
