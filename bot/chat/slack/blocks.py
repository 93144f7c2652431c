"""How a reply looks in Slack. All is `plain_text`: in `mrkdwn`, even an escaped @here pings."""

import html
from typing import Any

from bot.chat.messages import Reply
from generation.text.words import clip
from generation.wine.appearance import appearance

_UNPARSED = {"parse": "none", "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def render(reply: Reply) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = []
    if reply.title:
        title = f"{appearance(reply.family).glass} {reply.title}".lstrip()
        blocks.append({"type": "header", "text": plain(title, 150)})
    if reply.body:
        blocks.append({"type": "section", "text": plain(reply.body, 3000)})
    if notes := [plain(note, 2000) for note in (reply.footer, reply.byline) if note]:
        blocks.append({"type": "context", "elements": notes})
    # Slack wants the action ids in a block to differ. The value says what was pressed.
    buttons = [
        {"type": "button", "text": plain(label, 75), "action_id": str(b), "value": str(b)}
        for label, b in reply.buttons
    ]
    if reply.link:
        label, url = reply.link
        buttons.append(
            {"type": "button", "text": plain(label, 75), "action_id": "link", "url": url}
        )
    if buttons:
        blocks.append({"type": "actions", "elements": buttons})
    notification = clip(html.escape(reply.body or reply.title, quote=False), 4000)
    return {"text": notification, "blocks": blocks, **_UNPARSED}


def render_picture(file: str, description: str) -> dict[str, Any]:
    image = {"type": "image", "slack_file": {"id": file}, "alt_text": description}
    return {"text": html.escape(description, quote=False), "blocks": [image], **_UNPARSED}


def plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": clip(text, limit), "emoji": False}
