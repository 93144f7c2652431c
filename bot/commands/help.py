"""`help`, which is derived from the registry, and `tasters`."""

from collections.abc import Iterator

from bot.chat.messages import Reply
from bot.commands.spec import Argument, Call, CommandSpec
from generation.wine.corpus import DEFAULT_CORPUS


async def _help(call: Call) -> Reply:
    registry, parsers = call.bot.registry, call.bot.parsers
    await parsers.active_models()
    listed = [command for command in registry.listed(for_admins=False) if command.run is not _help]
    others = [f"/sommelier {corpus} WORDS 5 stars" for corpus in parsers.other_corpora]
    paragraphs = [
        [line for command in listed if not command.name for line in _usage(command)],
        [line for command in listed if command.name for line in _usage(command)],
        [f"For admins: {', '.join(command.name for command in registry.listed(for_admins=True))}"],
        others and ["Not only wine:", *others],
    ]
    return Reply(
        title="Name a wine and a mood, and I'll write a tasting note",
        body="\n\n".join("\n".join(lines) for lines in paragraphs if lines),
        footer="A model writes every note. Your 👍 and 👎 are stored, and may be used to train it.",
    )


def _usage(command: CommandSpec) -> Iterator[str]:
    """A named command's first line also says what it does."""
    for place, example in enumerate(command.examples or [""]):
        line = " ".join(filter(None, ["/sommelier", command.name, example]))
        yield f"{line}   ({command.summary})" if command.name and not place else line


async def _tasters(call: Call) -> Reply:
    parsers = call.bot.parsers
    parser = await parsers.for_model((await parsers.active_models())[DEFAULT_CORPUS])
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
        argument=Argument("topic", "Any topic"),
    ),
    CommandSpec("tasters", _tasters, aliases=["help tasters", "help taster"]),
]
