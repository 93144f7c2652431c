"""Turns a spreadsheet's row into a request for a faithful note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from generation.errors import SommelierError
from generation.request.parsing.descriptors import counted, descriptors_in
from generation.request.parsing.parser import Parser
from generation.request.tasks import LONGEST_PHRASE, ReviewRequest, Wine
from generation.text.words import clip, tidy
from training.data.cells import plain_number
from training.data.tables.rows import is_empty
from training.sheets.columns import Columns, filled

FEWEST_CHARACTERS = 100
"""A limit with no unit counts characters from here up, since no note has so many words."""
_LONGEST_CELL = 500


def request_for(cells: Sequence[Any], columns: Columns, parser: Parser) -> ReviewRequest:
    """Raises SommelierError with the reason, for the row to show."""
    if not is_empty(cells[len(columns.names) :]):
        raise SommelierError("This row has more cells than the header. Put its list in one cell.")
    lists = [str(cells[place]) for place in filled(cells, columns.descriptors)]
    if sum(map(len, lists)) > _LONGEST_CELL:
        raise SommelierError(f"The descriptors are too long: {_LONGEST_CELL} characters at most.")
    only = counted(
        d for text in lists for d in descriptors_in("\n".join(map(tidy, text.splitlines())))
    )
    fields = _wine(cells, columns, parser) | {"only": only}
    for text in filled(cells, columns.moods).values():
        fields |= _wishes(text, parser, "mood", {"sentiment", "points", "everyday"})
    for place, text in filled(cells, columns.limits).items():
        limit = _with_unit(text, columns.names[place])
        for name, most in _wishes(limit, parser, "limit", {"most_words", "longest"}).items():
            fields[name] = min(most, fields.get(name, most))
    return ReviewRequest(**fields)


def lacks_unit(text: str, column: str) -> bool:
    return plain_number(text) is not None and not re.search("word|char", column)


def _with_unit(text: str, column: str) -> str:
    if not (number := re.search(r"\d+(?:[.,]0+)?$", text)):
        return text
    most = int(plain_number(number[0]) or 0)
    is_characters = "char" in column or ("word" not in column and most >= FEWEST_CHARACTERS)
    return f"{text[: number.start()]}{most} {'characters' if is_characters else 'words'}"


def _wishes(text: str, parser: Parser, noun: str, names: set[str]) -> dict[str, Any]:
    request = parser.parse_wishes(f"wine, {text[:_LONGEST_CELL]}")
    if request.set_aside or not (found := names & request.model_fields_set):
        example = "35 words, or 160 characters" if noun == "limit" else "positive, or neutral"
        raise SommelierError(f"I can't read the {noun} “{clip(text, 40)}”. Try {example}.")
    return {name: getattr(request, name) for name in found}


def _wine(cells: Sequence[Any], columns: Columns, parser: Parser) -> dict[str, Any]:
    """Only the wine is read from a label, so that a `Bad Dog Merlot` gets no harsh note. Where the
    label and the grape cannot be read together, the grape decides."""
    label, grape, kind = (
        " ".join(dict.fromkeys(filled(cells, places).values()))
        for places in (columns.labels, columns.grapes, columns.kinds)
    )
    if not (label or grape):
        raise SommelierError("This row names no wine and no grape.")
    tries = [(grape, label, kind), (grape, label), (grape, kind), (grape,), (label, kind), (label,)]
    for parts in (*(parts for parts in tries if parts[0]), (kind,)):
        wine = Wine()
        with suppress(SommelierError):
            wine = parser.parse_wishes(", ".join(filter(None, parts))).wine
        if not (wine.subject or wine.family) and len(parts) == 1:
            with suppress(SommelierError):
                wine = parser.named_wine(parts[0][:_LONGEST_CELL])
        if wine.subject or wine.family:
            unread = [text for text in (label, grape, kind) if text and text not in parts]
            return {"wine": wine, "set_aside": [clip(text, LONGEST_PHRASE) for text in unread]}
    unknown = clip(grape or label, LONGEST_PHRASE)
    raise SommelierError(f"I can't tell what wine “{unknown}” is. Add its grape or its colour.")
