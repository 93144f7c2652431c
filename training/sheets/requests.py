"""Turns a spreadsheet's row into a request for a faithful note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from generation.errors import SommelierError
from generation.request.parsing.descriptors import check_apart, counted, descriptors_in
from generation.request.parsing.parser import Parser
from generation.request.tasks import LONGEST_PHRASE, ReviewRequest, Wine
from generation.text.words import clip, fold, tidy
from training.data.cells import without_markup
from training.data.tables.rows import is_empty
from training.sheets.columns import Columns, filled

FEWEST_CHARACTERS = 100
"""A limit with no unit counts characters from here up, since no note has so many words."""
_LONGEST_CELL = 500
_MOODS, _LIMITS = {"sentiment", "points", "everyday"}, {"most_words", "longest"}
_NO_LIMIT = ("none", "no", "no limit", "any", "unlimited")
_LINE_BREAK = re.compile(r"[\r\n]|<br ?/?>|</(?:li|p)>", re.IGNORECASE)  # a web shop exports HTML
_RANGE = re.compile(r"^\d+ ?(?:[-–]|to) ?(?=\d)")
_BARE_LIMIT = re.compile(
    r"(?P<bound>\D*?)(?P<number>\d{1,3}(?:[,. ']\d{3})+|\d{1,9})(?:[.,]\d\d?)?(?: max)?",
    re.IGNORECASE,
)


def request_for(cells: Sequence[Any], columns: Columns, parser: Parser) -> ReviewRequest:
    """Raises SommelierError with the reason, for the row to show."""
    if not is_empty(cells[len(columns.names) :]):
        raise SommelierError("This row has more cells than the header. Put its list in one cell.")
    lists = [str(cells[place]) for place in filled(cells, columns.descriptors)]
    if sum(map(len, lists)) > _LONGEST_CELL:
        raise SommelierError(f"The descriptors are too long: {_LONGEST_CELL} characters at most.")
    lines = _LINE_BREAK.split("\n".join(lists))
    wanted, avoided = descriptors_in("\n".join(tidy(without_markup(line)) for line in lines))
    check_apart(wanted, avoided)
    fields = _wine(cells, columns, parser) | {"only": counted(wanted), "avoided": avoided}
    for text in filled(cells, columns.moods).values():
        if not (mood := _wishes(text, parser, _MOODS)):
            raise _unread("mood", text, "positive, or neutral")
        fields |= mood
    for place, text in filled(cells, columns.limits).items():
        for name, most in _limits(text, columns.names[place], parser).items():
            fields[name] = min(most, fields.get(name, most))
    return ReviewRequest(**fields)


def lacks_unit(text: str, column: str) -> bool:
    return bool(_BARE_LIMIT.fullmatch(text)) and not re.search("word|char", column)


def _limits(text: str, column: str, parser: Parser) -> dict[str, Any]:
    """Of a range, the upper end."""
    if fold(text) in _NO_LIMIT:
        return {}
    limit = _RANGE.sub("", text)
    if bare := _BARE_LIMIT.fullmatch(limit):
        most = int(re.sub(r"\D", "", bare["number"]))
        is_characters = "char" in column or ("word" not in column and most >= FEWEST_CHARACTERS)
        limit = f"{bare['bound']}{most} {'characters' if is_characters else 'words'}"
    if limit.startswith(("-", "−")) or not (found := _wishes(limit, parser, _LIMITS)):
        raise _unread("limit", text, "35 words, or 160 characters")
    return found


def _wishes(text: str, parser: Parser, names: set[str]) -> dict[str, Any]:
    """Empty unless all of the text is understood."""
    request = parser.parse_wishes(f"wine, {text[:_LONGEST_CELL]}")
    found = set() if request.set_aside else names & request.model_fields_set
    return {name: getattr(request, name) for name in found}


def _unread(noun: str, text: str, example: str) -> SommelierError:
    return SommelierError(f"I can't read the {noun} “{clip(text, 40)}”. Try {example}.")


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
