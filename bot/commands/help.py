"""`help`, which is derived from the registry, and `tasters`."""

from collections.abc import Iterator
from dataclasses import replace

from bot.chat.messages import Button, Reply
from bot.commands.services import Services
from bot.commands.spec import Argument, Call, CommandSpec, Permission, Topic, typed
from generation.text.words import clip, fold

_FIRST_EXAMPLES = 3
_FOR_ADMINS = (Permission.WORKSPACE_ADMIN, Permission.ADMIN)
_SMALL_PRINT = "A model writes every note. Your 👍 and 👎 are stored, and may be used to train it."


def pages(bot: Services) -> list[Reply]:
    """One for each topic that has a command."""
    return [
        Reply("\n".join(line for command in commands for line in _usage(command)), title=topic)
        for topic in Topic
        if (commands := [command for command in _listed(bot) if _topic(command) is topic])
    ]


async def _help(call: Call) -> Reply:
    """The front page, a topic's, or that of the topic which holds a command."""
    wanted, everything = fold(call.argument), pages(call.bot)
    command, _ = call.bot.registry.find(call.argument)
    topics = {fold(topic): topic for topic in Topic} | {"admin": Topic.ADMINS}
    topic = topics.get(wanted)
    if not topic and isinstance(command, CommandSpec) and command.name and command.run is not _help:
        topic = _topic(command)
    page = next((page for page in everything if page.title == topic), None)
    if not page:
        page = await _front_page(call.bot)
        if wanted:
            missing = f"I have no page on “{clip(call.argument, 40)}”."
            page = replace(page, footer=f"{missing} {page.footer}")
    others = [_button(other.title) for other in everything if other is not page]
    return replace(page, buttons=others, takes_place=True)


async def _front_page(bot: Services) -> Reply:
    await bot.parsers.active_models()
    names = [c.name for c in _listed(bot) if c.name and _topic(c) is not Topic.ADMINS]
    lines = [
        *[*_usage(bot.registry.default)][:_FIRST_EXAMPLES],
        *(f"/sommelier {corpus} WORDS 5 stars" for corpus in bot.parsers.other_corpora),
        f"Also: {', '.join(names)}",
    ]
    title = "Name a wine and a mood, and I'll write a tasting note"
    return Reply("\n".join(lines), title=title, footer=_SMALL_PRINT)


def _listed(bot: Services) -> list[CommandSpec]:
    return [c for c in bot.registry.commands if c.summary and c.run is not _help]


def _topic(command: CommandSpec) -> Topic:
    return Topic.ADMINS if command.permission in _FOR_ADMINS else command.topic


def _button(topic: str) -> tuple[str, Button]:
    return str(topic), typed(f"help {topic.lower()}")


def _usage(command: CommandSpec) -> Iterator[str]:
    """A named command's first line also says what it does."""
    for place, example in enumerate(command.examples or [""]):
        line = " ".join(filter(None, ["/sommelier", command.name, example]))
        yield f"{line}   ({command.summary})" if command.name and not place else line


async def _tasters(call: Call) -> Reply:
    parsers = call.bot.parsers
    parser = await parsers.for_model(await parsers.default_model())
    return Reply(
        title="I can write in the style of",
        body=", ".join(sorted(parser.lexicon.authors))
        or "Nobody: this model's corpus names no tasters.",
        footer="Say: chardonnay like NAME. It is a model's imitation, not the taster's words.",
    )


COMMANDS = [
    CommandSpec(
        "help",
        _help,
        summary="what I can do",
        aliases=["what can you do"],
        phrasings=["(blind|duel|notes?) help"],
        argument=Argument("topic", "A topic or a command"),
    ),
    CommandSpec("tasters", _tasters, aliases=["help tasters", "help taster"]),
]
