"""A request with nothing left open, and how its seed draws what was."""

import random
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from generation.artifacts.catalogue import Catalogue, Sentiment, Subject
from generation.errors import SommelierError
from generation.request.tasks import (
    MOST_KEYWORDS,
    NoteRequest,
    PoemRequest,
    ProseRequest,
    Request,
    ReviewRequest,
    Wine,
)
from generation.text.headlines import USUAL_LIMIT
from generation.text.lengths import NO_LIMIT, Limit
from generation.text.mentions import forms_of
from generation.text.words import fold
from generation.wine.names import family_of
from generation.wine.pairings import pair
from generation.wine.styles import aptness, ruled_out, with_kin, words_for
from generation.wine.tables import is_wine, tables

_POPULAR = 20
_ODDS_IF_APT = 12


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
    avoided: tuple[str, ...] = ()
    """What the asker ruled out, with its kin, and what the wine cannot have."""
    limit: Limit = Limit()
    why: str | None = None
    """Set for a pairing: one line on why this wine."""


def with_subject(request: Request, catalogue: Catalogue) -> Request:
    """The same request, with the subject that its seed would draw, where the seed decides it.
    A pairing is left open, so that a flight offers several wines."""
    if not isinstance(request, ReviewRequest | PoemRequest) or request.dish:
        return request
    return request.again(subject=resolve(request, catalogue).subject, seed=request.seed)


def resolve(request: ProseRequest | PoemRequest, catalogue: Catalogue) -> ResolvedRequest:
    _check(request, catalogue)
    wine, why, rng = request.wine, None, random.Random(request.seed)
    knows_wine = is_wine(catalogue)
    unwanted = set(with_kin(request.avoided) if knows_wine else request.avoided)
    if request.dish:
        wine, why = pair(request.dish, wine, unwanted, rng)
    name = wine.subject or _draw(_popular(catalogue, wine.family, request, unwanted), rng)
    subject = catalogue.subjects.get(name) or Subject(rows=0, family=family_of(name))
    family, place = wine.family or subject.family, wine.origin
    # A drawn place brings the voice of whoever reviews it, which would drown an author's. It
    # would also be a claim about a producer, and might not make the style.
    if (
        not (place or request.author or request.producer or wine.styles)
        and family == subject.family
    ):
        origins = {p: n for p, n in subject.origins.items() if _is_wanted(catalogue, p, unwanted)}
        place = _draw(origins, rng) if origins else None
    exact = request.points
    score = rng.randint(*catalogue.scale.typical[request.sentiment]) if exact is None else exact
    wine = wine.model_copy(update={"subject": name, "family": family, "origin": place})
    resolved = ResolvedRequest(
        subject=name,
        family=family,
        origin=_path(catalogue, place) if place else (),
        score=score,
        sentiment=catalogue.scale.sentiment(score),
        author=request.author,
        keywords=request.keywords,
        avoided=tuple(
            sorted(unwanted | _untrue(wine, request, catalogue) if knows_wine else unwanted)
        ),
        why=why,
    )
    if isinstance(request, PoemRequest):
        return resolved.model_copy(update={"form": request.task})
    is_headline = catalogue.style.headline
    characters = None if is_headline else request.longest
    limit = Limit(request.most_words or NO_LIMIT, characters or NO_LIMIT)
    if not limit.holds(f"{request.opening} {' '.join(request.keywords)} and more."):
        raise SommelierError("The words that you gave leave no room within that limit.")
    in_style = [word for word in words_for(wine) if word not in {*unwanted, *request.keywords}]
    return resolved.model_copy(
        update={
            "opening": request.opening,
            "keywords": (*request.keywords, *in_style)[:MOST_KEYWORDS],
            "longest": (request.longest or USUAL_LIMIT) if is_headline else None,
            "limit": limit,
        }
    )


def _check(request: ProseRequest | PoemRequest, catalogue: Catalogue) -> None:
    """A wine that the model has not read about is written like its family."""
    wine, knows_wine = request.wine, is_wine(catalogue)
    is_like_family = knows_wine and wine.family and family_of(wine.subject or "")
    is_on_the_map = knows_wine and wine.origin and wine.origin in tables().places
    for wanted, known in (
        (None if is_like_family or request.dish else wine.subject, catalogue.subjects),
        (None if is_on_the_map else wine.origin, catalogue.places),
        (request.author, catalogue.authors),
        (wine.family, catalogue.families),
    ):
        if wanted and wanted not in known:
            raise SommelierError(f"This model does not know {wanted}.")
    scale = catalogue.scale
    if request.points is not None and not scale.low <= request.points <= scale.high:
        raise SommelierError(f"Points run from {scale.low} to {scale.high}.")


def _untrue(wine: Wine, request: NoteRequest, catalogue: Catalogue) -> set[str]:
    """What the wine cannot have, unless it was asked for, and its producer's name."""
    asked = set(with_kin(fold(" ".join(request.keywords)).split()))
    place = set(fold(" ".join(_path(catalogue, wine.origin) if wine.origin else ())).split())
    # The guards let no name through but the wine's and its place's, as in Château Margaux.
    named = {word for word in fold(request.producer or "").split() if len(word) > 3} & place
    return {word for word in [*ruled_out(wine), *named] if forms_of((word,)).isdisjoint(asked)}


def _path(catalogue: Catalogue, place: str) -> tuple[str, ...]:
    return tuple((catalogue.places.get(place) or tables().places[place]).path)


def _is_wanted(catalogue: Catalogue, place: str, unwanted: set[str]) -> bool:
    return not unwanted or unwanted.isdisjoint(map(str.lower, _path(catalogue, place)))


def _popular(
    catalogue: Catalogue, family: str | None, request: NoteRequest, unwanted: set[str]
) -> dict[str, float]:
    rows = {
        name: subject.rows
        for name, subject in catalogue.subjects.items()
        if family in (None, subject.family) and unwanted.isdisjoint([name.lower(), subject.family])
    }
    if not rows:
        raise SommelierError("That rules out everything that this model knows.")
    popular = sorted(rows, key=lambda name: -rows[name])[:_POPULAR]
    # The square root keeps the commonest subject from turning up every other time.
    return {n: rows[n] ** 0.5 * _ODDS_IF_APT ** aptness(n, request.keywords) for n in popular}


def _draw(weights: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
