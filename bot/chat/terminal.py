"""How a reply looks in a terminal."""

from rich.console import Console
from rich.text import Text

from bot.chat.messages import Reply

_READABLE_WIDTH = 88


def show(reply: Reply) -> None:
    console = Console(highlight=False)
    title = " · ".join(filter(None, [reply.title, reply.byline]))
    # A suggested request is its own label, and here it can only be typed.
    suggested = " · ".join(label for label, button in reply.buttons if label == button.value)
    body = f"{reply.body}\nTry: {suggested}" if suggested else reply.body
    for text, style in ((title, "bold"), (body, ""), (reply.footer, "dim")):
        if text:
            width = min(console.width, _READABLE_WIDTH)
            console.print(Text(text, style), width=width, soft_wrap=not console.is_terminal)
    console.print()
