"""`dial`: a workspace's own word-list dials, which its admins add and remove."""

import re

from bot.chat.messages import Reply
from bot.commands.spec import Argument, Call, CommandSpec, Permission
from bot.store.dials import add_dial, dials_in, remove_dial
from generation.dials.dial import Dial, as_name
from generation.errors import SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.request.tasks import LONGEST_TYPED_TEXT
from generation.text.words import clip

_MOST_DIALS, _MOST_WORDS = 20, 100
_WORDS_SHOWN = 60  # in characters, so that a full list fits in one message
_USAGE = "Admins: dial add woods pine, moss, wet bark · dial remove woods"


async def _list(call: Call) -> Reply:
    parsers = call.bot.parsers
    parser = await parsers.for_model(await parsers.default_model())
    own = {dial.name: dial for dial in await dials_in(call.bot.database, call.place)}
    lines = [f"{name}: {clip(', '.join(dial.words), _WORDS_SHOWN)}" for name, dial in own.items()]
    shared = ", ".join(sorted(parser.dials.keys() - own.keys()))
    paragraphs = [
        "\n".join(["Only here:", *lines]) if own else "",
        shared and f"Anywhere: {shared}",
    ]
    return Reply(
        "\n\n".join(filter(None, paragraphs)) or "There are none yet.",
        title="Dials, to turn with more or less",
        footer=_USAGE,
    )


async def _add(call: Call) -> Reply:
    dial, database = _read(call.argument), call.bot.database
    if not await add_dial(database, call.place, dial.name, dial.words, _MOST_DIALS):
        if dial.name in (own.name for own in await dials_in(database, call.place)):
            raise SommelierError(f"That name is taken here. First say: dial remove {dial.name}")
        raise SommelierError(f"There can be {_MOST_DIALS} dials here. Remove one first.")
    await call.audit_here("added a dial")
    return Reply(
        f"Added {dial.name}: {', '.join(dial.words)}. Try: pinot more {dial.name}",
        footer="It works only here, in place of any other of that name, until an admin removes it.",
    )


def _read(typed: str) -> Dial:
    """A name, then words. With commas or line breaks between them, they may be phrases."""
    if len(typed) > LONGEST_TYPED_TEXT:
        raise SommelierError(f"That is too long: {LONGEST_TYPED_TEXT:,} characters at most.")
    if not (parts := re.fullmatch(r"([^\s:=,]+)[\s:=,]+(?:--words\s+)?(.+)", typed, re.DOTALL)):
        raise SommelierError(
            "Give a name and its words, as in: dial add woods pine, moss, wet bark"
        )
    words = re.split(r"[,;\n]", parts[2])
    dial = Dial.of_words(parts[1], words if words[1:] else parts[2].split(), "workspace")
    if len(dial.words) > _MOST_WORDS:
        raise SommelierError(f"A dial made in chat can have {_MOST_WORDS} words at most.")
    if is_abusive(", ".join([dial.name, *dial.words])):  # as each request will be checked
        raise SommelierError(REFUSAL)
    return dial


async def _remove(call: Call) -> Reply:
    if not await remove_dial(call.bot.database, call.place, name := as_name(call.argument)):
        raise SommelierError(f"No dial called {name} was added here. To see them: dial list")
    await call.audit_here("removed a dial")
    return Reply(f"Removed {name}.")


_ADMIN = Permission.WORKSPACE_ADMIN

COMMANDS = [
    CommandSpec(
        "dial",
        _list,
        summary="what more and less can turn; admins add their own",
        aliases=["dials", "help dials", "dial list"],
    ),
    CommandSpec("dial add", _add, _ADMIN, argument=Argument("dial", "A name, then its words")),
    CommandSpec("dial remove", _remove, _ADMIN, argument=Argument("name", "The dial's name")),
]
