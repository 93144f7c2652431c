"""Which wine for a dish, and which dishes for a wine."""

import random
from collections import Counter
from functools import cache

from generation.request.tasks import Wine
from generation.text.words import joined
from generation.wine.dishes import UNKNOWN_KIND, dish_kinds, nearest_kind
from generation.wine.identify import wines_of
from generation.wine.names import is_same_grape, synonyms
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


def pair(dish: str, asked: Wine, avoided: set[str], rng: random.Random) -> tuple[Wine, str]:
    """A wine for the dish, within what was asked for, and one line of why."""
    kind = nearest_kind(dish)
    suited, about = suited_to(kind), dish_kinds()[kind]
    fitting = {
        wine: weight
        for wine, weight in suited.items()
        if _fits(wine, asked) and avoided.isdisjoint([wine.variety.lower(), wine.family])
    }
    if fitting:
        wine = rng.choices(list(fitting), list(fitting.values()))[0]
        chosen = {
            "subject": asked.subject or wine.variety,
            "family": wine.family,
            "origin": asked.origin or (None if asked.producer else wine.place),
        }
        return asked.model_copy(update=chosen), about.why[wine.family]
    if not (asked.subject or asked.origin):
        asked = asked.model_copy(update={"subject": _most_recommended(kind, asked.family, avoided)})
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
    ranked = sorted(kinds, key=lambda kind: (kind not in listed, -evidence[kind]))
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


def _most_recommended(kind: str, family: str | None, avoided: set[str]) -> str | None:
    """For a family that is not the usual choice, such as a red with fish."""
    counts = {
        name: variety.dishes[kind]
        for name, variety in tables().varieties.items()
        if variety.family == family and kind in variety.dishes
        if name.lower() not in avoided and "Blend" not in name
    }
    return max(counts, key=counts.__getitem__, default=None)
