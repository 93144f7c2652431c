"""A request with nothing left open, and how its seed draws what was."""

import random
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from generation.artifacts.catalogue import Catalogue, Sentiment
from generation.errors import SommelierError
from generation.request.tasks import PoemRequest, ProseRequest, Request, ReviewRequest
from generation.text.headlines import USUAL_LIMIT

_POPULAR = 20


class ResolvedRequest(BaseModel):
    """What an engine writes to."""

    model_config = ConfigDict(frozen=True)

    subject: str
    family: str | None = None
    origin: tuple[str, ...] = ()
    """Broad to narrow."""
    score: int
    sentiment: Sentiment
    author: str | None = None
    keywords: tuple[str, ...] = ()
    opening: str = ""
    longest: int | None = None
    """Set for a headline, and only then."""
    form: str | None = None
    """Set for a poem, and only then."""


def with_subject(request: Request, catalogue: Catalogue) -> Request:
    """The same request, with the subject that its seed would draw, where the seed decides it."""
    if not isinstance(request, ReviewRequest | PoemRequest):
        return request
    return request.again(subject=resolve(request, catalogue).subject, seed=request.seed)


def resolve(request: ProseRequest | PoemRequest, catalogue: Catalogue) -> ResolvedRequest:
    _check(request, catalogue)
    wine, rng = request.wine, random.Random(request.seed)
    name = wine.subject or _draw(_popular(catalogue, wine.family), rng)
    subject = catalogue.subjects[name]
    family, place = wine.family or subject.family, wine.origin
    # A drawn place brings the voice of whoever reviews it, which would drown an author's.
    if not (place or request.author) and subject.origins and family == subject.family:
        place = _draw(subject.origins, rng)
    exact = request.points
    score = rng.randint(*catalogue.scale.typical[request.sentiment]) if exact is None else exact
    resolved = ResolvedRequest(
        subject=name,
        family=family,
        origin=catalogue.places[place].path if place else (),
        score=score,
        sentiment=catalogue.scale.sentiment(score),
        author=request.author,
        keywords=request.keywords,
    )
    if isinstance(request, PoemRequest):
        return resolved.model_copy(update={"form": request.task})
    longest = (request.longest or USUAL_LIMIT) if catalogue.style.headline else None
    return resolved.model_copy(update={"opening": request.opening, "longest": longest})


def _check(request: ProseRequest | PoemRequest, catalogue: Catalogue) -> None:
    for wanted, known in (
        (request.wine.subject, catalogue.subjects),
        (request.wine.origin, catalogue.places),
        (request.author, catalogue.authors),
        (request.wine.family, catalogue.families),
    ):
        if wanted and wanted not in known:
            raise SommelierError(f"This model does not know {wanted}.")
    scale = catalogue.scale
    if request.points is not None and not scale.low <= request.points <= scale.high:
        raise SommelierError(f"Points run from {scale.low} to {scale.high}.")


def _popular(catalogue: Catalogue, family: str | None) -> dict[str, float]:
    rows = {n: s.rows for n, s in catalogue.subjects.items() if family in (None, s.family)}
    # The square root keeps the commonest subject from turning up every other time.
    return {name: rows[name] ** 0.5 for name in sorted(rows, key=lambda n: -rows[n])[:_POPULAR]}


def _draw(weights: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
