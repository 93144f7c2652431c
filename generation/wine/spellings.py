"""The wine words that the parser looks for, each as a spelling, a kind of term and a value."""

import re
from collections.abc import Iterable

from generation.text.keys import listed, plurals
from generation.wine.dishes import dish_names
from generation.wine.styles import kin, styles
from generation.wine.tables import tables, typed_table

type Entry = tuple[str, str, str]

_PLACE_ENDING = re.compile(r"(?: Valley| County| Province| District)?(?: \(\w+\))?$")
_LABEL_WORDS = {
    "opening": "producer_openings",
    "ending": "producer_endings",
    "label": "label_words",
}


def kinds_of_wine() -> list[Entry]:
    """Families, styles, and nicknames for a whole wine."""
    families = typed_table("styles")["families"]
    return [
        *((s, "family", name) for name, spelt in families.items() for s in [name, *listed(spelt)]),
        *((s, "style", name) for name, style in styles().items() for s in listed(style.spellings)),
        *((s, "nickname", names) for names in typed_table("names")["wines"] for s in listed(names)),
    ]


def nicknames(kind: str) -> list[Entry]:
    typed = typed_table("names")["varieties" if kind == "subject" else "places"]
    return [(spelling, kind, name) for name, spelt in typed.items() for spelling in listed(spelt)]


def short_places(places: Iterable[Entry]) -> list[Entry]:
    """People say Napa for Napa Valley, and a protected name may have several forms."""
    known = tables().places
    return [
        (short, kind, name)
        for _, kind, name in places
        for short in [_PLACE_ENDING.sub("", name), *(known[name].aliases if name in known else ())]
        if short != name
    ]


def other_words() -> list[Entry]:
    """The words of labels, flavours, qualities and dishes. Chocolate is a flavour first."""
    names, descriptors = typed_table("names"), tables().descriptors
    return [
        *((word, "vintage", "") for word in ("nv", "non vintage")),
        *((word, kind, "") for kind, key in _LABEL_WORDS.items() for word in listed(names[key])),
        *((word, "flavour", word) for word in descriptors["flavours"]),
        *((word, "adjective", word) for word in descriptors["adjectives"]),
        *((dish, "dish", kind) for dish, kind in dish_names().items()),
        *((form, "flavour", form) for word in kin() for form in plurals(word)),
    ]
