"""Tells what a spreadsheet's columns hold, by the names that people give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from generation.text.words import joined
from training.data.cells import cell_text
from training.data.tables.rows import column_name


def _named(telling: str, others: str = "") -> re.Pattern[str]:
    """A name that has a telling word, and else only those others and numbers."""
    word = rf"(?:{telling}|{others or telling}|\d|wine|the|of|and|or|in|optional|required)"
    return re.compile(rf"(?:{word}_?)*?(?:{telling})(?:_?{word})*")


_DESCRIPTORS = _named(
    "descriptors?|flavou?rs?|aromas?|key_?words?|only|nose|palate|tastes?|tags",
    "notes?|tasting|key|main|primary|secondary|profile|list|words|like|comma|separated|to|use|our",
)
_PROSE = _named("notes?|description|characteristics", "tasting|winemakers?|s|our|key")
# A limit that went unseen would be broken, so beside a unit and a bound, any other words may stand.
_UNIT, _BOUND = "words?|chars?|characters?", "limits?|max|maximum|length|budget|cap"
_LIMIT = re.compile(
    _named(f"limit|max|maximum|length|{_UNIT}", "count|number|no|note|card|text|up|to").pattern
    + rf"|(?=(?:.*_)?(?:{_UNIT})(?:_|$))(?=(?:.*_)?(?:{_BOUND})(?:_|$)).*"
)
_LABEL = _named("label|wines?|name|product|title|bottle|item|cuvee", "full|text|grape|description")
_GRAPE = _named("grapes?|variety|varieties|varietals?|blend", "s|name|type")
_KIND = _named("colou?r|type|style|category")
_MOOD = _named("mood|sentiment|tone")
EXPECTED = "a wine, label or grape, and its descriptors, flavours or notes"


@dataclass(frozen=True)
class Columns:
    """The places of the columns for each purpose."""

    names: list[str]
    descriptors: list[int]
    limits: list[int]
    grapes: list[int]
    kinds: list[int]
    labels: list[int]
    moods: list[int]

    @classmethod
    def of(cls, header: Sequence[Any]) -> Self | None:
        """None if it is no header: a title such as `Tasting notes` names no wine beside them."""
        names, taken = [column_name(cell)[:60] for cell in header], set[int]()

        def places(pattern: re.Pattern[str]) -> list[int]:
            found = [
                n for n, name in enumerate(names) if n not in taken and pattern.fullmatch(name)
            ]
            taken.update(found)
            return found

        # Beside a column of flavours, one of notes is for something else, such as the stockroom.
        descriptors = places(_DESCRIPTORS) or places(_PROSE)[:1]
        columns = cls(names, descriptors, *map(places, (_LIMIT, _GRAPE, _KIND, _LABEL, _MOOD)))
        return columns if descriptors and (columns.labels or columns.grapes) else None

    def described(self, header: Sequence[Any]) -> str:
        """So that a column which was passed over does not go unnoticed."""
        wine = [*self.labels, *self.grapes, *self.kinds]
        purposes = {"the wine": wine, "descriptors": self.descriptors}
        purposes |= {"the limit": self.limits, "the mood": self.moods}
        read = (
            f"{purpose} from {joined(f'“{cell_text(header[n])}”' for n in sorted(places))}"
            for purpose, places in purposes.items()
            if places
        )
        return f"I read {'; '.join(read)}."


def filled(cells: Sequence[Any], places: Sequence[int]) -> dict[int, str]:
    """The texts of those cells that are not empty, by their places."""
    texts = {place: cell_text(cells[place]) for place in places if place < len(cells)}
    return {place: text for place, text in texts.items() if text and text not in ("-", "–", "—")}
