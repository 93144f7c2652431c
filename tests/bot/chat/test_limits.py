"""Whatever a reply or a form holds, each platform gets what it would accept."""

from discord.http import handle_message_parameters
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.discord import embeds
from bot.chat.discord import modals as discord_modals
from bot.chat.messages import Button, Command, Field, Form, Reply
from bot.chat.slack import blocks
from bot.chat.slack import modals as slack_modals
from tests.support.discord import FakeDiscord
from tests.support.slack import FakeSlack

texts = st.builds(str.__mul__, st.text("a *<&@🍷", min_size=1), st.sampled_from([1, 40, 3000]))
words = texts.map(lambda text: f"a{text}")
labels = st.lists(words, max_size=10)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(words, words, words, labels)
async def test_any_reply_fits(body, title, footer, labels):
    buttons = [(label, Button("pick", str(place))) for place, label in enumerate(labels)]
    reply = Reply(body, title, footer, byline=title, family="red", buttons=buttons)
    slack, discord = FakeSlack(), FakeDiscord()
    slack._checked(blocks.render(reply))
    discord._check(handle_message_parameters(**embeds.render(reply)).payload)
    assert slack.complaints == discord.complaints == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(words, words, st.text("ab", max_size=50), labels)
async def test_any_form_fits(title, hint, value, labels):
    choices = [(label, str(place)) for place, label in enumerate(labels)]
    field = Field("field", title, value, choices=choices, hint=hint, longest=20)
    form = Form(title, Button("save", "1"), [field])
    slack, discord = FakeSlack(), FakeDiscord()
    command = Command("slack", "key", "T1", "C1", "U1", "", {})
    slack._checked_view(slack_modals.render_form(form, command, hint))
    discord._check_modal(discord_modals.render_form(form).to_dict())
    assert slack.complaints == discord.complaints == []
