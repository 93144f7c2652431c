"""How a reply and a form look in a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from bot.chat.messages import Field, Form, Reply

_READABLE_WIDTH = 88


def show(reply: Reply, numbered: Sequence[str] = ()) -> None:
    """With the labels of the buttons that typing a number presses."""
    console = Console(highlight=False)
    title = " · ".join(filter(None, [reply.title, reply.byline]))
    buttons = "  ".join(f"[{number}] {label}" for number, label in enumerate(numbered, 1))
    parts = (title, "bold"), (reply.body, ""), (buttons, "cyan"), (reply.footer, "dim")
    for text, style in parts:
        if text:
            width = min(console.width, _READABLE_WIDTH)
            console.print(Text(text, style), width=width, soft_wrap=not console.is_terminal)
    console.print()


async def fill_in(form: Form) -> dict[str, str] | None:
    """Asks for each field in turn. None if the person gives up."""
    show(Reply("", title=form.title, footer="Ctrl-C leaves the form."))
    try:
        return {field.name: await _ask(field) for field in form.fields}
    except EOFError:
        return None


async def _ask(field: Field) -> str:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.validation import Validator

    values = [value for _, value in field.choices]

    def fits(text: str) -> bool:
        if not text:
            return not field.is_required
        return text in values if values else len(text) <= field.longest

    hint = ", ".join(values) or field.hint
    rule = f"Type one of: {hint}" if values else f"Type 1 to {field.longest} characters."
    session = PromptSession[str](
        f"{field.label} ({hint}): " if hint else f"{field.label}: ",
        validator=Validator.from_callable(fits, rule, move_cursor_to_end=True),
        validate_while_typing=False,
        interrupt_exception=EOFError,
    )
    return await session.prompt_async(default=field.value)
