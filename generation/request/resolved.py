"""A request with nothing left open, which is what an engine writes to."""

import random
import re
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from generation.artifacts.catalogue import Catalogue, Sentiment
from generation.dials.dial import DialSetting
from generation.errors import SommelierError
from generation.request.drawing import drawn, path_of
from generation.request.tasks import (
    MOST_DESCRIPTORS,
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
from generation.text.words import fold, joined, words
from generation.wine.names import family_of
from generation.wine.pairings import pair
from generation.wine.styles import ruled_out, with_kin, words_for
from generation.wine.tables import is_wine, tables

_WARM_WORDS = ("easygoing", "enjoyable", "friendly", "pleasant", "tasty", "charming")


class WordBag(NamedTuple):
    words: tuple[str, ...]
    wanted: int
    """How many of them a note should have."""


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
    only: tuple[str, ...] = Field((), exclude_if=lambda only: not only)
    """Set for a faithful note, which uses all these descriptors and names no other flavour.
    They are among its keywords too."""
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
    dials: tuple[DialSetting, ...] = Field((), exclude=True)
    bags: tuple[WordBag, ...] = Field((), exclude=True)
    """One for each dial that is turned up."""

    @property
    def offered(self) -> list[str]:
        return [word for bag in self.bags for word in bag.words]


def with_subject(request: Request, catalogue: Catalogue) -> Request:
    """The same request, with the subject that its seed would draw, where the seed decides it.
    A pairing is left open, so that a flight offers several wines."""
    if not isinstance(request, ReviewRequest | PoemRequest) or request.dish:
        return request
    return request.again(subject=resolve(request, catalogue).subject, seed=request.seed)


def resolve(request: ProseRequest | PoemRequest, catalogue: Catalogue) -> ResolvedRequest:
    _check(request, catalogue)
    if only := request.only if isinstance(request, ProseRequest) else ():
        request = request.model_copy(update={"keywords": (*only, *request.keywords)})
    rng = random.Random(request.seed)
    wine, why = pair(request, rng) if request.dish else (request.wine, None)
    wine = drawn(wine, request, catalogue, rng)
    exact, origin = request.points, path_of(wine.origin, catalogue)
    score = catalogue.scale.draw(request.sentiment, rng) if exact is None else exact
    warm = []
    if request.everyday and exact is None:
        score, warm = catalogue.scale.draw("neutral", rng), [rng.choice(_WARM_WORDS)]
    avoided = set(request.avoided)
    if is_wine(catalogue):
        avoided = {*with_kin(avoided), *_untrue(wine, origin, request)}
    resolved = ResolvedRequest(
        subject=str(wine.subject),
        family=wine.family,
        origin=origin,
        score=score,
        sentiment=catalogue.scale.sentiment(score),
        author=request.author,
        keywords=request.keywords,
        avoided=tuple(sorted(avoided)),
        why=why,
    )
    if isinstance(request, PoemRequest):
        return resolved.model_copy(update={"form": request.task})
    is_headline = catalogue.style.headline
    characters = None if is_headline else request.longest
    limit = Limit(request.most_words or NO_LIMIT, characters or NO_LIMIT)
    least = joined(request.keywords) if only else f"{' '.join(request.keywords)} and more"
    if not limit.holds(f"{request.opening} {least}.".strip()):
        raise SommelierError("The words that you gave leave no room within that limit.")
    in_style = [w for w in (*words_for(wine), *warm) if w not in {*avoided, *request.keywords}]
    if only:
        resolved, in_style = _with_nothing_drawn(resolved, request), []
    return resolved.model_copy(
        update={
            "opening": request.opening,
            "only": only,
            "keywords": (*request.keywords, *in_style)[
                : MOST_DESCRIPTORS if only else MOST_KEYWORDS
            ],
            "longest": (request.longest or USUAL_LIMIT) if is_headline else None,
            "limit": limit,
        }
    )


def _with_nothing_drawn(resolved: ResolvedRequest, request: ProseRequest) -> ResolvedRequest:
    """A faithful note names no place and no grape that its request does not."""
    wine, is_pairing = request.wine, bool(request.dish)
    is_drawn = wine.is_a_guess or not (wine.subject or is_pairing)
    names = set(resolved.subject.lower().replace("-", " ").split()) if is_drawn else set()
    names |= set(re.findall(r"(\w+)-style", resolved.subject.lower()))  # It may be no Bordeaux.
    origin = resolved.origin if wine.origin or is_pairing else ()
    names -= {str(resolved.family), *words(" ".join([*request.keywords, *origin]))}
    return resolved.model_copy(
        update={"origin": origin, "avoided": tuple(sorted({*resolved.avoided, *names}))}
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


def _untrue(wine: Wine, origin: tuple[str, ...], request: NoteRequest) -> set[str]:
    """What the wine cannot have, unless it was asked for, and its producer's name."""
    asked = set(with_kin(fold(" ".join(request.keywords)).split())) | {*map(fold, request.keywords)}
    # The guards let no name through but the wine's and its place's, as in Château Margaux.
    named = {word for word in fold(request.producer or "").split() if len(word) > 3}
    named &= set(fold(" ".join(origin)).split())
    return {word for word in [*ruled_out(wine), *named] if forms_of((word,)).isdisjoint(asked)}
