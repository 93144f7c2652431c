"""How a form looks in Slack, and how its answers are read."""

import json
from typing import Any, NamedTuple

from bot.chat.messages import Button, Command, Field, Form
from bot.chat.slack.blocks import plain

_LONGEST_TEXT = 3000
_CHANNELS_ONLY = {"include": ["public", "private"]}


class Origin(NamedTuple):
    """What a submission does not say, so the modal carries it."""

    channel: str
    response_url: str


def render_form(form: Form, command: Command, remark: str = "") -> dict[str, Any]:
    origin = Origin(command.channel, command.address.get("response_url", ""))
    above = [{"type": "section", "text": plain(remark, _LONGEST_TEXT)}] if remark else []
    return {
        "type": "modal",
        "callback_id": str(form.submit),
        "private_metadata": json.dumps(origin),
        "title": plain(form.title, 24),
        "submit": plain("Submit", 24),
        "blocks": [*above, *map(_input, form.fields)],
    }


def read_form(view: dict[str, Any]) -> tuple[Button | None, Origin, dict[str, str]]:
    answers = {name: _answer(block[name]) for name, block in view["state"]["values"].items()}
    return Button.read(view["callback_id"]), Origin(*json.loads(view["private_metadata"])), answers


def _input(field: Field) -> dict[str, Any]:
    element = {key: value for key, value in _element(field).items() if value}
    return {
        "type": "input",
        "block_id": field.name,
        "label": plain(field.label, 2000),
        "optional": not field.is_required,
        "element": element | {"action_id": field.name},
        **({"hint": plain(field.hint, 2000)} if field.hint else {}),
    }


def _element(field: Field) -> dict[str, Any]:
    if field.choices:
        options = {v: {"text": plain(label, 75), "value": v} for label, v in field.choices}
        chosen = options.get(field.value)
        return {"type": "static_select", "options": [*options.values()], "initial_option": chosen}
    if field.kind == "people":
        return {"type": "multi_users_select", "initial_users": field.value.split()}
    if field.kind == "channels":
        return {
            "type": "multi_conversations_select",
            "filter": _CHANNELS_ONLY,
            "initial_conversations": field.value.split(),
        }
    return {
        "type": "plain_text_input",
        "multiline": field.kind == "paragraph",
        "initial_value": field.value,
        "max_length": min(max(field.longest, len(field.value)), _LONGEST_TEXT),
    }


def _answer(state: dict[str, Any]) -> str:
    picked = state.get("selected_users") or state.get("selected_conversations") or ()
    return (state.get("selected_option") or state).get("value") or " ".join(picked)
