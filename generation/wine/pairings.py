"""Which wine for a dish, and which dishes for a wine."""

import random
from collections import Counter
from functools import cache

from generation.request.tasks import NoteRequest, Wine
from generation.text.words import joined
from generation.wine.dishes import UNKNOWN_KIND, dish_kinds, nearest_kind
from generation.wine.identify import wines_of
from generation.wine.names import is_avoided, is_same_grape, synonyms
from generation.wine.tables import Made, tables

_MOST_DISHES = 4
_LEAST_EVIDENCE = 3


@cache
def suited_to(kind: str) -> dict[Made, float]:
    """The wines for a kind of dish, weighted by how often reviews and X-Wines recommend them."""
    varieties, places, suited = tables().varieties, tables().places, {}
    for name in dish_kinds()[kind].among:
        wine = Made(name, varieties[name].family) if name in varieties else wines_of(name)[0]
        suited[wine] = (1 + (varieties.get(name) or places[name]).dishes.get(kind, 0)) ** 0.5
    return suited


def pair(request: NoteRequest, rng: random.Random) -> tuple[Wine, str]:
    """A wine for the dish, within what was asked for, and one line of why."""
    kind, asked, avoided = nearest_kind(request.dish), request.wine, request.avoided
    suited, about = suited_to(kind), dish_kinds()[kind]
    fitting = {
        wine: weight
        for wine, weight in suited.items()
        if _fits(wine, asked) and not is_avoided(wine.variety, wine.family, avoided)
    }
    if fitting:
        wine = rng.choices(list(fitting), list(fitting.values()))[0]
        chosen = {
            "subject": asked.subject or wine.variety,
            "family": wine.family,
            "origin": asked.origin or (None if asked.producer else wine.place),
        }
        return asked.model_copy(update=chosen), about.why[wine.family]
    if not asked.subject:
        asked = asked.model_copy(update=_next_best(kind, asked, avoided))
    if kind == UNKNOWN_KIND:
        return asked, "I don't know that dish, so I can't say how well this goes with it."
    usual = [wine.place or wine.variety for wine in sorted(suited, key=lambda w: -suited[w])]
    return asked, f"The usual choice with {about.name} is {joined(usual[:3], 'or')}."


def dishes_for(wine: Wine) -> list[str]:
    """The kinds of dish whose shortlist has the wine, then those that the tables give it."""
    variety, place = (
        tables().varieties.get(wine.subject or ""),
        tables().places.get(wine.origin or ""),
    )
    family = wine.family or (variety.family if variety else None)
    evidence = Counter(place.dishes if place else {})
    for name in synonyms(wine.subject or "") if variety and variety.family == family else ():
        evidence.update(tables().varieties[name].dishes)
    kinds = [k for k, kind in dish_kinds().items() if family in kind.why and k != UNKNOWN_KIND]
    asked = wine.model_copy(update={"family": family})
    listed = {kind for kind in kinds if any(_fits(made, asked) for made in suited_to(kind))}
    by_name = {kind for kind in kinds if wine.origin in dish_kinds()[kind].among}
    ranked = sorted(
        kinds, key=lambda kind: (kind not in by_name, kind not in listed, -evidence[kind])
    )
    known = [kind for kind in ranked if kind in listed or evidence[kind] >= _LEAST_EVIDENCE]
    return [dish_kinds()[kind].name for kind in known[:_MOST_DISHES]]


def _fits(wine: Made, asked: Wine) -> bool:
    places = tables().places
    paths = [places[name].path for name in (wine.place, asked.origin) if name in places]
    if len(paths) == 2 and paths[0][-1] not in paths[1] and paths[1][-1] not in paths[0]:
        return False
    if asked.origin and not asked.subject and wine[:2] not in _usual_wines(asked.origin):
        return False
    is_same = not asked.subject or is_same_grape(wine.variety, asked.subject)
    return is_same and asked.family in (None, wine.family)


def _usual_wines(place: str) -> list[tuple[str, str]]:
    entry = tables().places.get(place)
    return [(variety, family) for variety, family, share in entry.wines if share] if entry else []


def _next_best(kind: str, asked: Wine, avoided: tuple[str, ...]) -> dict[str, str | None]:
    """For a place or a family that is not the usual choice, such as a red with fish."""
    local = [wine for wine in wines_of(asked.origin) if asked.family in (None, wine.family)]
    for wine in sorted(local, key=lambda wine: wine.family not in dish_kinds()[kind].why)[:1]:
        return {"subject": wine.variety, "family": wine.family}
    counts = {
        name: variety.dishes[kind]
        for name, variety in tables().varieties.items()
        if variety.family == asked.family and kind in variety.dishes
        if not is_avoided(name, asked.family, avoided) and "Blend" not in name
    }
    return {"subject": max(counts, key=counts.__getitem__, default=None)}
