"""How a reply looks in Discord."""

import io
import re
from typing import Any

import discord

from bot.chat.messages import Attachment, Reply
from generation.text.words import clip
from generation.wine.appearance import appearance

_BUTTONS_IN_A_ROW = 4
# Emphasis, mentions, headings, lists, emoji names, addresses, and invitations like discord.gg/x.
_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]|^[-+]|(?<=\d)\.(?= )|:(?=\S)|\.(?=\w+/)", re.MULTILINE)


def render(reply: Reply) -> dict[str, Any]:
    embed = discord.Embed(
        title=clip(_escape(reply.title), 256) or None,
        description=clip(_escape(reply.body), 4096),
        colour=appearance(reply.family).colour,
    )
    if reply.byline:
        embed.set_author(name=clip(reply.byline, 256))
    if reply.footer:
        embed.set_footer(text=clip(reply.footer, 1024))
    # With each message, since an edit by id does not take the client's default.
    message: dict[str, Any] = {"embed": embed, "allowed_mentions": discord.AllowedMentions.none()}
    message["view"] = _buttons(reply)  # even an empty one, or an edit would keep the old buttons
    files = [reply.attachment] if reply.attachment else []
    if reply.picture:
        files.append(Attachment("chart.png", reply.picture))
        embed.set_image(url="attachment://chart.png")
    if files:
        message["files"] = [discord.File(io.BytesIO(content), name) for name, content in files]
    return message


def _buttons(reply: Reply) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    buttons: list[discord.ui.Button[Any]] = [
        discord.ui.Button(label=clip(label, 80), custom_id=str(button))
        for label, button in reply.buttons
    ]
    if reply.link:
        buttons.append(discord.ui.Button(label=reply.link[0], url=reply.link[1]))
    gaps = -len(buttons) % _BUTTONS_IN_A_ROW  # the first row is the short one
    for place, button in enumerate(buttons, gaps):
        button.row = place // _BUTTONS_IN_A_ROW
        view.add_item(button)
    view.stop()  # presses are told apart by their ids, so discord.py need not keep this
    return view


def _escape(text: str) -> str:
    """discord.py's own escaping leaves links and channel mentions live."""
    return discord.utils.escape_mentions(_MARKUP.sub(r"\\\g<0>", text))
