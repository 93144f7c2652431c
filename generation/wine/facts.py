"""Says what the tables know of a wine. Every sentence is looked up, and none is generated."""

from functools import cache

from generation.request.tasks import FactRequest, Wine
from generation.text.keys import listed, name_key
from generation.text.words import joined
from generation.wine.identify import COLOURS, wines_of
from generation.wine.names import find_producer, grapes_of, is_grape, synonyms
from generation.wine.pairings import dishes_for
from generation.wine.styles import styles, sweetness_of
from generation.wine.tables import Place, Variety, tables, typed_table

_WORTH_NAMING = 8
"""A wine's share of its place, in hundredths."""
_ONE_WINE = 70
_WITH_THE = ("US", "Czech Republic", "Netherlands")


@cache
def glossary() -> dict[str, tuple[str, str]]:
    """Each term and its meaning, by its key."""
    entries = typed_table("styles")["glossary"]
    return {
        name_key(term): (term, text) for terms, text in entries.items() for term in listed(terms)
    }


def answer(request: FactRequest) -> str:
    if request.term:
        return _meaning(request.term) or f"I don't know what {request.term} is."
    return "\n\n".join(map(_food_for if request.about_food else _describe, request.topics))


def name_of(wine: Wine) -> str:
    """Barolo needs no grape, and Port no place."""
    usual = next(iter(wines_of(wine.origin)), None)
    is_implied = wine.subject == (usual and usual.variety) or _is_fortified(wine.subject)
    colour = wine.colour or (wine.family if wine.origin and wine.family in COLOURS else None)
    named = [wine.origin, wine.subject]
    if is_implied:
        named = [wine.subject if _is_fortified(wine.subject) else wine.origin]
    name = " ".join(filter(None, [*wine.styles, colour, *named])) or f"{wine.family} wine"
    return wine.producer or name[0].upper() + name[1:]


def usual_wine(wine: Wine) -> Wine:
    """With its variety and family filled in, where the tables have them."""
    producer = find_producer(name_key(wine.producer)) if wine.producer else None
    made = producer.wines if producer else [] if wine.subject else wines_of(wine.origin)
    usual = next((one for one in made if wine.family in (None, one.family)), None)
    subject = wine.subject or (usual.variety if usual else None)
    variety = tables().varieties.get(subject or "")
    family = wine.family or (usual.family if usual else variety.family if variety else None)
    return wine.model_copy(update={"subject": subject, "family": family})


def _meaning(term: str) -> str:
    return glossary().get(name_key(term), ("", ""))[1]


def _describe(wine: Wine) -> str:
    """`wine` has only what was named, so that Barolo and Nebbiolo get answers of their own."""
    variety = tables().varieties.get(wine.subject or "")
    place = tables().places.get(wine.origin or "")
    said = [styles()[name].about or "" for name in wine.styles]
    if wine.producer:
        said += _about_producer(wine.producer)
    elif wine.subject and variety:
        said += _about_variety(wine.subject, variety, wine.family)
    elif place:
        said += _about_place(place, wine.family)
    elif wine.subject and len(grapes := grapes_of(wine.subject)) > 1:
        said.append(f"{wine.subject} is a blend of {joined(grapes)}.")
    elif wine.family and not any(said):
        said.append(_meaning(wine.family))
    if place and place.path[1:] and wine.subject and not wine.producer:
        said += _about_place(place, None)[:2]
    return " ".join(filter(None, said)) or f"I know nothing for sure about {name_of(wine)}."


def _food_for(wine: Wine) -> str:
    if not (dishes := dishes_for(wine)):
        return f"My tables have no pairing for {name_of(wine)}."
    return f"{name_of(wine)} goes with {joined(dishes)}."


def _about_variety(name: str, variety: Variety, family: str | None) -> list[str]:
    grapes, others = grapes_of(name), [other for other in synonyms(name) if other != name]
    if is_grape(name):
        also = f", also called {joined(others[:3], 'or')}" if others else ""
        kind = " ".join(
            filter(None, [variety.body, variety.family * (variety.family not in COLOURS)])
        )
        body = f" It usually makes a {kind} wine." if kind else ""
        what = f"{name} is a {variety.colour} grape{also}.{body}"
    else:
        source = f", made mainly from {joined(grapes)}" if grapes != [name] else ""
        what = f"{name} is a {'fortified' if _is_fortified(name) else variety.family} wine{source}."
    places = [place for place in variety.places if place not in variety.countries]
    above_all = f", above all from {joined(places)}" if places else ""
    countries = joined(map(_with_article, variety.countries))
    where = f"The bottles that I know of are mostly from {countries}{above_all}."
    is_usual = family in (None, variety.family)
    made_as = "" if is_usual else f"It is usually {variety.family}, and not {family}."
    return [what, where if countries else "", made_as, *_in_reviews(variety)]


def _about_place(place: Place, family: str | None) -> list[str]:
    name, around = place.path[-1], _address(place.path[:-1])
    what = f"{name} is a wine region of {around}." if around else f"{name} is a wine country."
    if not place.rows:
        grape = f" It is made from {place.sole_grape}." if place.sole_grape else ""
        return [f"{name} is a protected wine name of {around}.{grape}", "I know no more of it."]
    shares = {(variety, made_as): share for variety, made_as, share in place.wines}
    wines = [wine for wine in wines_of(name) if family in (None, wine.family)]
    if not wines:
        return [what, f"I know of no {family} wine from there."]
    is_usual = wines[0].family == place.wines[0][1]
    by_family = {wines[0].family: [g for g in grapes_of(name) if g != name and is_usual]}
    for wine in wines[:4]:
        if wine is wines[0] or shares[wine[:2]] >= _WORTH_NAMING:
            grapes = grapes_of(wine.variety)
            by_family.setdefault(wine.family, []).extend(filter(is_grape, grapes))
    first, *others = [
        f"{made_as} wine" + (f" from {joined(_one_name_each(grapes))}" if grapes else "")
        for made_as, grapes in by_family.items()
    ]
    made = (
        f"It makes mostly {first}, and also {joined(others)}." if others else f"It makes {first}."
    )
    taste = f"It is {level}." if (level := sweetness_of(name)) in ("dry", "sweet") else ""
    is_one_wine = sum(s for (_, f), s in shares.items() if f == wines[0].family) >= _ONE_WINE
    flavours, points = _in_reviews(place)
    return [what, made, taste, flavours if is_usual and is_one_wine else "", points]


def _about_producer(name: str) -> list[str]:
    if not (producer := find_producer(name_key(name))):
        return []
    home = tables().places.get(producer.wines[0].place or "")
    where = f" in {_address(home.path)}" if home else ""
    wines = dict.fromkeys(wine.variety for wine in producer.wines)
    return [f"{name} makes wine{where}.", f"I know of its {joined(list(wines)[:3])}."]


def _in_reviews(entry: Variety | Place) -> list[str]:
    flavours = f"Reviewers often find {joined(entry.flavours)} in it." if entry.flavours else ""
    if not entry.points:
        return [flavours, ""]
    low, high = entry.points
    span = f"{low} to {high}" if low < high else low
    return [flavours, f"Of {entry.rows:,} reviews, the middle half give {span} points."]


def _one_name_each(grapes: list[str]) -> list[str]:
    first_names = {synonyms(grape)[0]: grape for grape in reversed(grapes)}
    return list(dict.fromkeys(grape for grape in grapes if grape in first_names.values()))


def _is_fortified(variety: str | None) -> bool:
    return variety in listed(typed_table("names")["fortified"])


def _address(path: list[str]) -> str:
    """From narrow to broad, without the likes of `Northern Spain`."""
    regions = [region for region in path[1:] if path[0] not in region]
    return (
        ", ".join([*reversed(regions), *path[:1]]) if regions else _with_article("".join(path[:1]))
    )


def _with_article(place: str) -> str:
    return f"the {place}" if place in _WITH_THE else place
