"""Styles such as dry or ice wine, and the words that a note on a given wine must not use."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from generation.request.tasks import Wine
from generation.text.keys import listed, plurals
from generation.wine.names import colour_of
from generation.wine.tables import FAMILIES, tables, typed_table

_RULED_OUT_BY = {"dry": "sweetness", "sweet": "dryness"}


@dataclass(frozen=True)
class Style:
    """The fields are explained in `typed/styles.toml`."""

    spellings: str
    sweetness: str | None = None
    families: list[str] = field(default_factory=lambda: list(FAMILIES))
    usual: dict[str, str] = field(default_factory=dict)
    varieties: dict[str, str] = field(default_factory=dict)
    uses: str | None = None
    avoids: str | None = None
    allows: str | None = None
    about: str | None = None


@cache
def styles() -> dict[str, Style]:
    return {name: Style(**style) for name, style in typed_table("styles")["styles"].items()}


@cache
def kin() -> dict[str, list[str]]:
    """For each word, those ruled out with it: `citrus` brings `lemon`, but not the reverse."""
    groups = {name: listed(words) for name, words in typed_table("styles")["kin"].items()}
    return {
        form: words
        for name, words in groups.items()
        for word in [name, *words]
        if word[:3] == words[0][:3]
        for form in plurals(word)
    }


def with_kin(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(related for word in words for related in kin().get(word, [word])))


@lru_cache(maxsize=4096)
def sweetness_of(place: str | None) -> str | None:
    """`dry`, `sweet` or `either`, if the place's name says so."""
    by_place = typed_table("names")["sweetness"]
    return next((level for level, places in by_place.items() if place in listed(places)), None)


def shown_family(wine: Wine, family: str | None) -> str | None:
    """The tables file all Sherry under dessert wine, but a fino is dry."""
    is_dry = any(styles()[name].sweetness == "dry" for name in wine.styles)
    return "fortified" if family == "dessert" and is_dry else family


def aptness(variety: str, keywords: Iterable[str]) -> int:
    """How many of the words are typical of the variety, so that `a bold red` is no Gamay."""
    entry = tables().varieties.get(variety)
    return sum(word in entry.apt for word in keywords) if entry else 0


def words_for(wine: Wine) -> list[str]:
    """What a note says to show that it is about this style."""
    colour = [wine.colour] if wine.colour == "rosé" else []
    return colour + [word for name in wine.styles if (word := styles()[name].uses)]


def ruled_out(wine: Wine) -> list[str]:
    """What this wine cannot have: a Chablis has no tannins, and a Sauternes is never dry."""
    never, asked = typed_table("styles")["never"], [styles()[name] for name in wine.styles]
    family, place = wine.family, wine.origin
    is_still = family in ("red", "white", "rosé")
    colour = family if is_still else wine.colour or colour_of(wine.subject or "")
    sweetness = next((s.sweetness for s in asked if s.sweetness), None)
    if not sweetness and sweetness_of(place) != "dry":  # a dry wine may have sweet fruit
        sweetness = sweetness_of(place) or ("sweet" if family == "dessert" else None)
    words = [
        *listed(never.get(colour, "")),
        *listed(never["still"] if is_still else ""),
        _RULED_OUT_BY.get(sweetness or ""),
        *(style.avoids for style in asked),
    ]
    return with_kin(w for w in words if w and all(w != style.allows for style in asked))
