"""How a request and its result are worded for people, in chat and in a terminal."""

from collections.abc import Sequence
from typing import Any

from bot.chat.messages import Reply
from generation.engines.registry import ENGINES
from generation.request.results import Fact, Result, Review, Verdict
from generation.request.tasks import (
    CompletionRequest,
    FactRequest,
    NameRequest,
    NoteRequest,
    ProseRequest,
    Request,
    ScoreRequest,
    Wine,
)
from generation.text.words import joined
from generation.wine.facts import name_of
from generation.wine.identify import rarity
from generation.wine.pairings import dishes_for
from generation.wine.styles import shown_family
from generation.wine.tables import tables

_REMARKS = {"invent": "an invented grape", "haiku": "a haiku", "couplet": "a couplet"}
_UNTASTED = "Nobody tasted this bottle: the note is invented, from its grape and place."
_LOOKED_UP = "Looked up in my tables, which draw on Wine Enthusiast, X-Wines and the EU's register."


def engine_title(name: str) -> str:
    return ENGINES[name].title if name in ENGINES else name


def poured(request: Request, result: Result) -> Reply:
    review = result if isinstance(result, Review) else None
    text = result.text
    if isinstance(request, ScoreRequest):
        text = f"“{request.text}”\n\n{text}"
    elif review and review.resolved and review.resolved.why:
        text = f"{review.resolved.why}\n\n{text}"
    credit = f"Written by a model: {engine_title(result.engine)} · {result.model}"
    return Reply(
        text,
        title=title(request, review),
        footer=" ".join(
            [*notices(request, result), _LOOKED_UP if isinstance(result, Fact) else credit]
        ),
        family=family_of(request, result),
    )


def family_of(request: Request, result: Result) -> str | None:
    """The one that gives a post its colour and its glass."""
    if isinstance(result, Verdict):
        return None
    if isinstance(request, FactRequest) and request.topics:
        return shown_family(request.topics[0], result.family)
    return shown_family(request.wine if isinstance(request, NoteRequest) else Wine(), result.family)


def notices(request: Request, result: Result) -> list[str]:
    """All that a reader must be told beside the text."""
    said = [result.notice, *caveats(request, result.set_aside)]
    return list(filter(None, said))


def caveats(request: Request, unmet: Sequence[str] = ()) -> list[str]:
    """What a reader must be told of the request. `unmet` is what its writer did not follow."""
    said: list[str | None] = []
    if isinstance(request, NoteRequest):
        if request.producer:
            said.append(_UNTASTED)
        if request.unknown_producer:
            said.append(f"I don't know the producer {request.unknown_producer}.")
        if request.wine.is_a_guess:
            said.append("The grape is my guess.")
        said.append(rarity(request.wine))
    if set_aside := _set_aside(request, unmet):
        said.append(f"Set aside: {'; '.join(set_aside)}.")
    return list(filter(None, said))


def as_record(request: Request, result: Result) -> dict[str, Any]:
    """What `pour --json` prints."""
    record = {
        k: v
        for k, v in result.record().items()
        if k not in ("options", "resolved", "notice", "trace")
    }
    resolved = result.resolved if isinstance(result, Review) else None
    wine, dish, producer = Wine(), None, None
    if isinstance(request, NoteRequest):
        wine, dish, producer = request.wine, request.dish or None, request.producer
    elif isinstance(request, FactRequest) and len(request.topics) == 1:
        wine, producer = request.topics[0], request.topics[0].producer
        dish = joined(dishes_for(wine)) or None if request.about_food else None
    place = tables().places.get(wine.origin) if wine.origin and not resolved else None
    path = resolved.origin if resolved else place.path if place else ()
    is_pairing = dish or (isinstance(request, FactRequest) and request.about_food)
    record |= {
        "kind": "pairing" if is_pairing else result.kind,
        "origin": ", ".join(dict.fromkeys(reversed(path))) or None,
        "vintage": wine.vintage,
        "producer": producer,
        "dish": dish,
        "why": resolved.why if resolved else None,
        "dials": [*map(str, request.dials)] if isinstance(request, NoteRequest) else [],
        "set_aside": _set_aside(request, result.set_aside),
    }
    if isinstance(result, Fact):
        record["variety"] = result.variety or None
    said = notices(request, result)
    return record | {"notice": " ".join(said)} if said else record


def title(request: Request, review: Review | None = None) -> str:
    """What was understood and, once there is a review, what it was written to."""
    if isinstance(request, ScoreRequest):
        return "The critic's verdict"
    if isinstance(request, NameRequest):
        return "A grape that does not exist"
    if isinstance(request, FactRequest):
        topics = request.term or joined(map(name_of, request.topics))
        return f"Food for {topics}" if request.about_food else f"About {topics}"
    author = review.resolved.author if review and review.resolved else request.author
    unit = "points" if not request.in_stars else "star" if request.points == 1 else "stars"
    mood: str | None = request.sentiment
    if isinstance(request, CompletionRequest):  # its text decides
        mood = review.sentiment if review else None
    parts = [
        *_wine(request, review),
        _REMARKS.get(request.task),
        # Beside a producer's name, points would read as a rating of its wine.
        mood if request.points is None or request.producer else f"{request.points} {unit}",
        request.keywords and f"with {', '.join(request.keywords)}",
        isinstance(request, ProseRequest) and request.only and f"only {', '.join(request.only)}",
        request.avoided and f"without {', '.join(request.avoided)}",
        ", ".join(map(str, request.dials)),
        isinstance(request, ProseRequest) and request.longest and f"{request.longest} characters",
        isinstance(request, ProseRequest)
        and request.most_words
        and f"up to {request.most_words} words",
        author and f"in the style of {author}",
    ]
    return " · ".join(str(part) for part in parts if part)


def _wine(request: NoteRequest, review: Review | None) -> list[str | None]:
    """As a label has it. A pairing also shows the family and the place that were chosen."""
    wine = request.wine
    subject = review.variety if review else wine.subject or "A surprise"
    family, origin = wine.family, wine.origin
    if request.dish and review and review.resolved:
        family, origin = review.family, next(reversed(review.resolved.origin), None)
    label = " ".join(str(p) for p in (request.producer, wine.vintage, request.designation) if p)
    kinds = [
        *wine.styles,
        wine.colour,
        shown_family(wine, family) if family and family not in subject.lower() else None,
    ]
    return [
        request.dish and f"For {request.dish}",
        " ".join(filter(None, [label, subject, origin and f"from {origin}"])),
        " ".join(filter(None, kinds)),
    ]


def _set_aside(request: Request, unmet: Sequence[str]) -> list[str]:
    typed = request.set_aside if isinstance(request, NoteRequest | FactRequest) else ()
    return [*(f"“{phrase}”" for phrase in typed), *unmet]
