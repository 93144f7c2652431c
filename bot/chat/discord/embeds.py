"""How a reply looks in Discord."""

import io
import re
from typing import Any

import discord

from bot.chat.messages import Reply
from generation.text.words import clip

_CLARET = 0x7B1E3A
_COLOURS = {"white": 0xE6D690, "rosé": 0xF2A0A8, "sparkling": 0xF7E7CE, "dessert": 0xC98A2B}
_BUTTONS_IN_A_ROW = 4
# Emphasis, mentions, headings, lists, emoji names, addresses, and invitations like discord.gg/x.
_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]|^[-+]|(?<=\d)\.(?= )|:(?=\S)|\.(?=\w+/)", re.MULTILINE)


def render(reply: Reply) -> dict[str, Any]:
    embed = discord.Embed(
        title=clip(_escape(reply.title), 256) or None,
        description=clip(_escape(reply.body), 4096),
        colour=_COLOURS.get(reply.family or "", _CLARET),
    )
    if reply.byline:
        embed.set_author(name=clip(reply.byline, 256))
    if reply.footer:
        embed.set_footer(text=clip(reply.footer, 1024))
    # With each message, since an edit by id does not take the client's default.
    message: dict[str, Any] = {"embed": embed, "allowed_mentions": discord.AllowedMentions.none()}
    if reply.buttons:
        message["view"] = _buttons(reply)
    if reply.picture:
        message["file"] = discord.File(io.BytesIO(reply.picture), "chart.png")
        embed.set_image(url="attachment://chart.png")
    return message


def _buttons(reply: Reply) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    first_row = (len(reply.buttons) - 1) % _BUTTONS_IN_A_ROW + 1
    for place, (label, button) in enumerate(reply.buttons):
        view.add_item(
            discord.ui.Button(label=label, custom_id=str(button), row=int(place >= first_row))
        )
    view.stop()  # presses are told apart by their ids, so discord.py need not keep this
    return view


def _escape(text: str) -> str:
    """discord.py's own escaping leaves links and channel mentions live."""
    return discord.utils.escape_mentions(_MARKUP.sub(r"\\\g<0>", text))
