"""Works out one wine from what a request names, or says why there is no such wine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from generation.request.refusal import Refusal
from generation.request.tasks import Wine
from generation.text.words import joined
from generation.wine.names import colour_of, grapes_of, is_avoided, is_grape, is_same_grape
from generation.wine.styles import aptness, styles, sweetness_of
from generation.wine.tables import Made, Place, Producer, tables

COLOURS = ("red", "white", "rosé")
_ENOUGH_REVIEWS = 25
_NAMED_GRAPE_SHARE = 25
_APT_AMONG = 12
_ONE_GRAPE = 0.7
_NAMELESS = ("Red Blend", "White Blend")


@dataclass
class Clues:
    subject: str | None = None
    origin: str | None = None
    colour: str | None = None
    kind: str | None = None
    """Sparkling or dessert, either of which comes in several colours."""
    styles: list[str] = field(default_factory=list)
    producer: Producer | None = None
    is_a_bottle: bool = False
    """It has a producer, known or not, and so may be a wine that the rules no longer allow."""
    keywords: Sequence[str] = ()
    avoided: Sequence[str] = ()

    @property
    def family(self) -> str | None:
        return self.kind or self.colour


def identify(clues: Clues) -> Wine:
    """Whatever the clues leave open is left to the seed."""
    clues = _with_implied(clues)
    _check(clues)
    found = next((wine for wine in _candidates(clues) if _fits(wine, clues)), None)
    family = clues.family or (found.family if found else _only_family(clues.origin))
    by_style = (styles()[name].varieties.get(family or "") for name in clues.styles)
    subject = clues.subject or (found.variety if found else next(filter(None, by_style), None))
    if clues.is_a_bottle and not subject and f"{family} Blend".title() in tables().varieties:
        subject = f"{family} Blend".title()
    return Wine(
        subject=subject,
        family=family,
        origin=clues.origin or (found.place if found else None),
        colour=clues.colour if clues.kind else None,
        styles=tuple(sorted(clues.styles)),
        producer=clues.producer.name if clues.producer else None,
        is_a_guess=clues.is_a_bottle and not clues.subject and _is_open(clues, found),
    )


def rarity(wine: Wine) -> str | None:
    """A warning for a wine that the rules allow, but that no review of the place describes."""
    place = _place(wine.origin)
    if not place or place.rows < _ENOUGH_REVIEWS or len(place.path) < 3:
        return None
    if wine.family and wine.family not in _families_seen(place):
        return f"I know of no {wine.family} wine from {wine.origin}."
    grapes = [grape for made in wines_of(wine.origin) for grape in grapes_of(made.variety)]
    if wine.subject and place.permits and not _includes(grapes, wine.subject):
        return f"I know of no {wine.subject} from {wine.origin}."
    return None


def wines_of(name: str | None) -> list[Made]:
    """Commonest first, except that Chianti is Sangiovese before it is a nameless blend."""
    wines = place.wines if (place := _place(name)) else []
    if place and len(place.path) == 1:
        wines = sorted(wines, key=lambda wine: wine[0] in _NAMELESS)
    nameless = bool(wines) and wines[0][0] in _NAMELESS
    if nameless and wines[1:] and wines[1][2] >= _NAMED_GRAPE_SHARE and wines[1][1] == wines[0][1]:
        wines = [wines[1], wines[0], *wines[2:]]
    return [Made(variety, family, name) for variety, family, _ in wines]


def _with_implied(clues: Clues) -> Clues:
    """`brut` is sparkling, a rosé Champagne is still Champagne, and `tawny` alone is Port."""
    clues = replace(clues)
    for name in clues.styles:
        style = styles()[name]
        if not (clues.subject or clues.origin or clues.producer):
            clues.subject, clues.origin = style.usual.get("subject"), style.usual.get("origin")
        if len(style.families) == 1:
            part = "colour" if style.families[0] in COLOURS else "kind"
            if getattr(clues, part) not in (None, *style.families):
                other = getattr(clues, part)
                raise Refusal(f"There is no {other} {name}.", [name, other])
            setattr(clues, part, style.families[0])
    variety = tables().varieties.get(clues.subject or "")
    natural = [
        _only_family(clues.origin),
        variety.family if variety and not is_grape(clues.subject or "") else None,
        variety.family if variety and variety.family == "sparkling" else None,
    ]
    if clues.producer and not any(wine.family == clues.colour for wine in clues.producer.wines):
        natural.append(clues.producer.wines[0].family if clues.colour else None)
    clues.kind = clues.kind or next((f for f in natural if f and f not in COLOURS), None)
    for name in clues.styles:
        usual, place = styles()[name].usual.get("family"), _place(clues.origin)
        is_made = not place or usual in _families_seen(place)
        if usual and is_made and not clues.family and not clues.producer:
            if usual not in COLOURS:
                clues.kind = usual
            elif not clues.subject:
                clues.colour = usual
    return clues


def _check(clues: Clues) -> None:
    subject, origin, place = clues.subject, clues.origin, _place(clues.origin)
    levels = {name: level for name in clues.styles if (level := styles()[name].sweetness)}
    if len(set(levels.values())) > 1:
        raise Refusal(f"One style at a time, please: {joined(levels, 'or')}?", levels)
    always = sweetness_of(origin)
    if {always, *levels.values()} == {"dry", "sweet"} or (always, clues.kind) == ("dry", "dessert"):
        asked = next(iter(levels.values()), "sweet")
        raise Refusal(f"{origin} is always {always}.", [str(origin), f"{asked} white"])
    if (
        subject
        and clues.colour == "red"
        and colour_of(subject) == "white"
        and not clues.is_a_bottle
    ):
        raise Refusal(f"{subject} is white, and is never made as a red.", [subject, "red"])
    if not place or not place.permits or not origin or clues.is_a_bottle:
        return
    usual, possible = wines_of(origin)[0], {*place.permits, *_families_seen(place), "dessert"}
    if _only_family(origin) and colour_of(usual.variety) == "white":
        possible = {*possible, "white", "rosé"} - {"red"}
    elif _only_family(origin):
        possible |= set(COLOURS)
    for family in filter(None, [clues.kind, clues.colour]):
        if family not in possible:
            nearby = (f"{family} {wider}" for wider in place.path[-2:-1])
            raise Refusal(f"There is no {family} {origin}: {_is(usual)}.", [origin, *nearby])
    if not subject or not is_grape(subject) or _includes(_grapes_seen(origin), subject):
        return
    if place.sole_grape or (not clues.family and colour_of(subject) not in possible):
        raise Refusal(f"There is no {subject} from {origin}: {_is(usual)}.", [origin, subject])


def _is(usual: Made) -> str:
    grapes = grapes_of(usual.variety)
    source = f", from {joined(grapes)}" if is_grape(grapes[0]) else ""
    return f"it is a {usual.family} wine{source}"


def _candidates(clues: Clues) -> Iterator[Made]:
    """The likeliest first: the producer's own, the place's, and those of the places around it."""
    path = place.path if (place := _place(clues.origin)) else []
    for wine in clues.producer.wines if clues.producer else ():
        made_in = _place(wine.place)
        is_usual = any(w.family == wine.family != "rosé" for w in wines_of(clues.origin)[:2])
        if not clues.origin or (
            made_in and clues.origin in made_in.path and (is_usual or clues.family)
        ):
            yield wine
    for name in reversed(path[-1:] if clues.subject else path):
        wines = wines_of(name)
        if len(path) < 3:  # a wide place has a wine for each wish: `a light Italian red`
            wines[:_APT_AMONG] = sorted(
                wines[:_APT_AMONG], key=lambda w: -aptness(w.variety, clues.keywords)
            )
        yield from wines
        place = _place(name)  # a path may pass through one that has no entry of its own
        if clues.family and place and (sole := place.sole_grape):
            yield Made(sole, clues.family, name)


def _fits(wine: Made, clues: Clues) -> bool:
    if clues.subject:
        return is_same_grape(wine.variety, clues.subject) and clues.family in (None, wine.family)
    is_miscoloured = clues.kind and clues.colour == "red" and colour_of(wine.variety) != "red"
    is_wanted = not is_miscoloured and not is_avoided(wine.variety, wine.family, clues.avoided)
    return clues.family in (None, wine.family) and is_wanted


def _is_open(clues: Clues, found: Made | None) -> bool:
    """Whether the bottle could well be of another grape than the likeliest."""
    wines = clues.producer.wines if clues.producer else []
    if not found or (found in wines and len({wine.variety for wine in wines}) == 1):
        return not found
    place = _place(clues.origin or found.place)
    shares = [
        (v, share)
        for v, family, share in (place.wines if place else ())
        if clues.family in (None, family)
    ]
    own = sum(share for variety, share in shares if _includes(grapes_of(variety), found.variety))
    return own <= _ONE_GRAPE * sum(share for _, share in shares)


def _only_family(name: str | None) -> str | None:
    """Sparkling or dessert, for a place that makes nothing else."""
    seen = _families_seen(place) if (place := _place(name)) else set()
    return next(iter(seen)) if len(seen) == 1 and seen.isdisjoint(COLOURS) else None


def _families_seen(place: Place) -> set[str]:
    """Without those so rare in a well-reviewed place that they may be a reviewer's slip."""
    is_slip = place.rows >= _ENOUGH_REVIEWS and bool(place.permits)
    return {f for _, f, share in place.wines if not is_slip or share > 2 or f in place.permits}


def _grapes_seen(name: str) -> list[str]:
    sole = place.sole_grape if (place := _place(name)) else None
    return [sole or "", *(grape for made in wines_of(name) for grape in grapes_of(made.variety))]


def _includes(grapes: list[str], variety: str) -> bool:
    wanted = grapes_of(variety)
    return any(is_same_grape(grape, one) for grape in grapes for one in wanted)


def _place(name: str | None) -> Place | None:
    return tables().places.get(name or "")
