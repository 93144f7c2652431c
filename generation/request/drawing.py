"""How a seed draws the subject and the place that a request leaves open."""

import random
from collections.abc import Mapping

from generation.artifacts.catalogue import Catalogue
from generation.errors import SommelierError
from generation.request.tasks import NoteRequest, Wine
from generation.wine.names import colour_of, family_of, is_avoided
from generation.wine.styles import aptness
from generation.wine.tables import tables

_POPULAR = 20
_ODDS_IF_APT = 12


def drawn(wine: Wine, request: NoteRequest, catalogue: Catalogue, rng: random.Random) -> Wine:
    """With a subject and its family, and usually a place."""
    name = wine.subject or _draw(_popular(wine, request, catalogue), rng)
    subject = catalogue.subjects.get(name)
    family = wine.family or (subject.family if subject else family_of(name))
    # A drawn place brings the voice of whoever reviews it, which would drown an author's. It
    # would also be a claim about a producer, and might not make the style.
    is_settled = wine.origin or request.author or request.producer or wine.styles
    origins = subject.origins if subject and family == subject.family and not is_settled else {}
    wanted = {
        place: rows
        for place, rows in origins.items()
        if not any(part.lower() in request.avoided for part in path_of(place, catalogue))
    }
    place = _draw(wanted, rng) if wanted else wine.origin
    return wine.model_copy(update={"subject": name, "family": family, "origin": place})


def path_of(place: str | None, catalogue: Catalogue) -> tuple[str, ...]:
    """Broad to narrow."""
    return tuple((catalogue.places.get(place) or tables().places[place]).path) if place else ()


def _popular(wine: Wine, request: NoteRequest, catalogue: Catalogue) -> dict[str, float]:
    rows = {
        name: subject.rows
        for name, subject in catalogue.subjects.items()
        if wine.family in (None, subject.family)
        and wine.colour in (None, "rosé", wine.colour and colour_of(name))
        and not is_avoided(name, subject.family, request.avoided)
    }
    if not rows:
        raise SommelierError("That rules out everything that this model knows.")
    popular = sorted(rows, key=lambda name: -rows[name])[:_POPULAR]
    # The square root keeps the commonest subject from turning up every other time.
    return {n: rows[n] ** 0.5 * _ODDS_IF_APT ** aptness(n, request.keywords) for n in popular}


def _draw(weights: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
