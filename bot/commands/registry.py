"""Every command, once. Routing, help, autocomplete and Discord's list are derived from this.

To add one, declare a `CommandSpec` in a module of this folder, and list it in `COMMANDS`.
"""

import re
from collections.abc import Iterable, Sequence

from bot.chat.messages import Button
from bot.commands import (
    admin,
    blind,
    dial,
    duel,
    forget,
    help,
    note,
    notes,
    palate,
    pour,
    rankings,
    scheduling,
    settings,
)
from bot.commands.spec import TYPED, Action, CommandSpec, Permission
from generation.text.words import fold

COMMANDS = (
    *pour.COMMANDS,
    *blind.COMMANDS,
    *duel.COMMANDS,
    *rankings.COMMANDS,
    *palate.COMMANDS,
    *dial.COMMANDS,
    *note.COMMANDS,
    *notes.COMMANDS,
    *scheduling.COMMANDS,
    *settings.COMMANDS,
    *help.COMMANDS,
    *forget.COMMANDS,
    *admin.COMMANDS,
)

_LONGEST_NAME = 100


class Registry:
    def __init__(self, commands: Sequence[CommandSpec] = COMMANDS) -> None:
        self.commands = commands
        self.buttons = _unique((b.name, b) for c in commands for b in c.buttons)
        self.layouts = _unique((layout.name, layout) for c in commands for layout in c.layouts)
        self._by_name = _unique((fold(n), c) for c in commands for n in (c.name, *c.aliases))
        self.default = self._by_name[""]
        self._phrasings = [
            (re.compile(rf"(?:{phrasing})[.!?]*", re.IGNORECASE | re.DOTALL), command)
            for command in commands
            for phrasing in command.phrasings
        ]
        longest_first = sorted(filter(None, self._by_name), key=len, reverse=True)
        self._openings = [
            (_opening(name), self._by_name[name])
            for name in longest_first
            if self._by_name[name].argument
        ]

    def find(self, content: str | Button) -> tuple[Action | None, str]:
        """What is called, and its argument. Only a button can be unknown."""
        if isinstance(content, Button) and content.action == TYPED:
            content = content.value
        if isinstance(content, Button):
            return self.buttons.get(content.action), content.value
        alone = self._by_name.get(fold(content[:_LONGEST_NAME]))
        if alone and not alone.argument:
            return alone, ""
        for phrasing, command in self._phrasings:
            if found := phrasing.fullmatch(content.strip()):
                return command, "".join(found.groups(""))
        for opening, command in self._openings:
            if found := opening.match(content):
                return command, content[found.end() :].strip()
        return self.default, content

    def listed(self, for_admins: bool) -> list[CommandSpec]:
        return [
            command
            for command in self.commands
            if command.summary and (command.permission is Permission.ADMIN) == for_admins
        ]


def _opening(name: str) -> re.Pattern[str]:
    """The name, perhaps in bold or backticks, but not in quotes, which make it a review's words."""
    words = r"[\s_-]+".join(map(re.escape, name.split()))
    return re.compile(rf"[\s*_`/]*{words}(?![^\W_])[*_`:?!.]*", re.IGNORECASE)


def _unique[Value](pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for name, value in pairs:
        if found.setdefault(name, value) is not value:
            raise ValueError(f"{name!r} is declared twice.")
    return found
