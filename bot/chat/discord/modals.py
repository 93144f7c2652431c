"""How a form looks in Discord, and how its answers are read."""

from typing import Any

import discord
from discord import ui

from bot.chat.messages import Field, Form
from generation.text.words import clip

_MOST_PICKED = 25
_LONGEST_TEXT = 4000


def render_form(form: Form) -> ui.Modal:
    modal = ui.Modal(title=clip(form.title, 45), custom_id=str(form.submit))
    for field in form.fields:
        label, hint = clip(field.label, 45), clip(field.hint, 100) or None
        modal.add_item(ui.Label(text=label, description=hint, component=_control(field)))
    modal.stop()  # a submission is told by its id, so it outlives this process
    return modal


def read_answers(submission: dict[str, Any]) -> dict[str, str]:
    controls = (label["component"] for label in submission["components"])
    return {c["custom_id"]: c.get("value") or " ".join(c.get("values") or ()) for c in controls}


def _control(field: Field) -> ui.Item[Any]:
    shared: dict[str, Any] = {"custom_id": field.name, "required": field.is_required}
    least, picked = int(field.is_required), field.value.split()
    if field.choices:
        options = [
            discord.SelectOption(label=clip(label, 100), value=value, default=value == field.value)
            for label, value in field.choices
        ]
        return ui.Select(options=options, min_values=least, **shared)
    is_a_list = field.kind in ("people", "channels")
    # A picker would drop what does not fit in it, so a longer list is edited as text.
    if is_a_list and len(picked) < _MOST_PICKED and all(map(str.isdecimal, picked)):
        shared |= {"min_values": least, "max_values": _MOST_PICKED}
        shared["default_values"] = [discord.Object(id) for id in picked]
        return ui.UserSelect(**shared) if field.kind == "people" else ui.ChannelSelect(**shared)
    longest = _LONGEST_TEXT if is_a_list else max(field.longest, len(field.value))
    return ui.TextInput(
        style=discord.TextStyle.short if field.kind == "line" else discord.TextStyle.paragraph,
        default=field.value or None,
        max_length=min(longest, _LONGEST_TEXT),
        **shared,
    )
