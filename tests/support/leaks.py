"""Looks for the answer in all that either platform is sent of a blind round. Its lists are its own,
apart from the wine's names, so that it does not share the masking's blind spots."""

import json
import re

from bot.chat.discord import embeds
from bot.chat.messages import Reply
from bot.chat.slack import blocks
from generation.text.keys import listed
from generation.text.words import fold
from generation.wine.names import synonyms
from generation.wine.tables import typed_table

_OF_A_PLACE = re.compile(
    r"\b(burgund|bordel|bordeaux|tuscan|piedmont|alsa[ct]|rhone|loire|beaujol|barolo|barbaresco"
    r"|brunello|chianti|rioja|napa|sonoma|mosel|californi|oregon|french|italian|spanish|german"
    r"|austri|austral|american|argentin|chilean|sicilian|mediterran|chablis|claret)"
)


def payloads(reply):
    message = embeds.render(reply)
    return blocks.render(reply), message["embed"].to_dict(), message["view"].to_components()


def leaks(reply, puzzle, note):
    """What gives it away, if anything does."""
    nicknames = listed(typed_table("names")["varieties"].get(puzzle.answer, ""))
    names = [*synonyms(puzzle.answer), *nicknames, *puzzle.answer.split(), *note.resolved.origin]
    slack, embed, _ = payloads(reply)
    words = [slack["text"], slack["blocks"][:-1], embed]
    said = f" {fold(json.dumps(words, ensure_ascii=False))} "
    found = [name for name in names if re.search(rf" {fold(name)}s? ", said)]
    found += _OF_A_PLACE.findall(said)
    plain_slack, plain_embed, _ = payloads(Reply("", reply.title))
    if embed["color"] != plain_embed["color"] or slack["blocks"][0] != plain_slack["blocks"][0]:
        found.append("its colour")
    expected = [
        (grape, f"guess:{puzzle.handle} {n}") for n, grape in enumerate(sorted(puzzle.choices))
    ]
    if [(label, str(button)) for label, button in reply.buttons] != expected:
        found.append("its buttons")
    return found
