"""Makes sense of what a member typed: the wine on the label, and any points that they gave."""

import re

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.tasks import ScoreRequest, Wine
from generation.wine.tables import tables

_POINTS = r"(100|[5-9]\d) ?(?:points?|pts?|/ ?100)"
# Only where they stand alone, since in `Parker gave it 95 points` they are someone else's.
_OWN_POINTS = re.compile(
    rf"^{_POINTS}(?:[.,;:!]| [-–—]) |(?:^|(?<=[.,;:!?–—-]) |\s\(){_POINTS}[.!)]*$", re.IGNORECASE
)


def take_points(text: str) -> tuple[int | None, str]:
    """The writer's own points, from either end, and the rest."""
    if not (found := _OWN_POINTS.search(text)):
        return None, text
    return int(found[1] or found[2]), (text[: found.start()] + text[found.end() :]).strip()


def for_the_critic(text: str) -> ScoreRequest:
    """Without the writer's points, which it is to guess."""
    return ScoreRequest(text=take_points(text)[1] or text)


def identify(label: str, parser: Parser) -> tuple[str | None, str | None, str | None]:
    """Its variety, family and country, as far as the label tells. Any label may be kept."""
    wine = _wine_on(label, parser)
    place = tables().places.get(wine.origin) if wine.origin else None
    variety = None if wine.is_a_guess else wine.subject
    known = parser.lexicon.subjects.get(variety or "")
    family = wine.family or (known.family if known else None)
    return variety, family, place.path[0] if place else None


def _wine_on(label: str, parser: Parser) -> Wine:
    try:
        return parser.parse_wishes(label).wine
    except SommelierError:
        return Wine()
