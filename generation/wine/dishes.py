"""Kinds of dish, and which kind the words of a dish point to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from generation.text.keys import listed, name_key, plurals
from generation.wine.tables import typed_table

UNKNOWN_KIND = "unknown"
_MOST_WORDS = 3


@dataclass(frozen=True)
class DishKind:
    name: str
    among: list[str]
    """The varieties and places that its reasons hold for."""
    why: dict[str, str]
    """A reason for each family that suits it."""
    listed_as: list[str]


@cache
def dish_kinds() -> dict[str, DishKind]:
    return {
        key: DishKind(kind["name"], listed(kind["among"]), kind["why"], kind.get("listed_as", []))
        for key, kind in typed_table("dishes").items()
    }


@cache
def dish_names() -> dict[str, str]:
    """From the key of each dish to its kind."""
    return {
        form: key
        for key, kind in reversed(typed_table("dishes").items())
        for dish in listed(kind["dishes"])
        for form in plurals(name_key(dish))
    }


def kinds_in(words: Sequence[str]) -> list[str]:
    """The kind of each dish that the words name. `crab cake` names no cake."""
    names, kinds, start = dish_names(), [], 0
    while start < len(words):
        lengths = range(min(_MOST_WORDS, len(words) - start), 0, -1)
        length = next((n for n in lengths if " ".join(words[start : start + n]) in names), 0)
        if length:
            kinds.append(names[" ".join(words[start : start + length])])
        start += length or 1
    return kinds


def nearest_kind(dish: str) -> str:
    """What comes after `with` or `in` is a side or a sauce, and counts last."""
    key = f" {name_key(dish)} "
    main = min((key.partition(f" {word} ")[0] for word in ("with", "in", "on")), key=len)
    kinds = kinds_in(main.split()) or kinds_in(key.split())
    return min(kinds, key=list(dish_kinds()).index, default=UNKNOWN_KIND)
