"""The names that people use for varieties, blends and producers, beyond the tables' own."""

from collections.abc import Collection, Iterable
from functools import cache

from generation.text.keys import listed, name_key
from generation.wine.tables import Made, Producer, Variety, tables, typed_table

_FAMOUS_ROWS = 100


@cache
def _synonym_groups() -> dict[str, list[str]]:
    return {
        name: group for group in map(listed, typed_table("names")["synonyms"]) for name in group
    }


def synonyms(variety: str) -> list[str]:
    """With the variety itself, and the best known first."""
    return _synonym_groups().get(variety, [variety])


def is_same_grape(one: str, other: str) -> bool:
    return one in synonyms(other)


def is_avoided(variety: str, family: str | None, avoided: Collection[str]) -> bool:
    """`no Merlot` also rules out a Bordeaux blend, and `no Syrah` a Shiraz."""
    if not avoided:
        return False
    names = [variety, family or "", *(n for grape in grapes_of(variety) for n in synonyms(grape))]
    return any(name.lower() in avoided for name in names)


def is_grape(variety: str) -> bool:
    """As against a blend, or a kind of wine such as Port."""
    vague = "blend" in variety.lower() or variety.startswith("Portuguese")
    kinds = listed(typed_table("names")["not_grapes"])
    return not vague and variety not in kinds and grapes_of(variety) == [variety]


def grapes_of(variety: str) -> list[str]:
    """The grapes of a blend, if its name or the typed table gives them; else the variety."""
    if typed := typed_table("names")["blends"].get(variety):
        return listed(typed)
    parts = [_varieties_by_key().get(name_key(part), "") for part in variety.split("-")]
    return parts if all(parts) and parts[1:] else [variety]


@cache
def _varieties_by_key() -> dict[str, str]:
    return {name_key(name): name for name in tables().varieties}


def family_of(variety: str) -> str | None:
    entry = _entry(variety)
    return entry.family if entry else None


def colour_of(variety: str) -> str | None:
    entry = _entry(variety)
    return entry.colour if entry else None


def _entry(variety: str) -> Variety | None:
    """A blend that the tables lack is like its first grape."""
    return tables().varieties.get(variety) or tables().varieties.get(grapes_of(variety)[0])


def blend_of(grapes: Iterable[str]) -> str | None:
    """A blend's name, whatever the order of its grapes. None for reds and whites that no one
    mixes, and for wines that are no grapes."""
    varieties = tables().varieties
    grapes = sorted(grapes, key=lambda name: (-varieties[name].rows, name))
    if known := _blends_by_grapes().get(_mix(grapes)):
        return max(known, key=lambda name: ({*grapes_of(name)} == {*grapes}, varieties[name].rows))
    is_one_colour = len({varieties[name].colour for name in grapes}) == 1
    return "-".join(grapes) if is_one_colour and all(map(is_grape, grapes)) else None


@cache
def _blends_by_grapes() -> dict[frozenset[str], list[str]]:
    blends: dict[frozenset[str], list[str]] = {}
    for name in tables().varieties:
        if "-" in name and "style" not in name:
            blends.setdefault(_mix(grapes_of(name)), []).append(name)
    return blends


def _mix(grapes: Iterable[str]) -> frozenset[str]:
    return frozenset(synonyms(grape)[0] for grape in grapes)


@cache
def _famous_producers() -> dict[str, Producer]:
    varieties, found = tables().varieties, {}
    for names, (variety, place) in typed_table("names")["producers"].items():
        made = Made(variety, varieties[variety].family, place)
        for name in listed(names):
            found[name_key(name)] = Producer(listed(names)[0], _FAMOUS_ROWS, [made])
    return found


def find_producer(key: str) -> Producer | None:
    famous, reviewed = _famous_producers().get(key), tables().producer(key)
    if famous and reviewed and name_key(famous.name) in name_key(reviewed.name):
        return famous._replace(wines=[*famous.wines, *reviewed.wines])
    return famous or reviewed


def producer_keys() -> set[str]:
    return {*_famous_producers(), *tables().producer_keys}
