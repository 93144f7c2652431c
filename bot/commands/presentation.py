"""How a request and its result are worded for people, in chat and in a terminal."""

from bot.chat.messages import Reply
from generation.engines.registry import ENGINES
from generation.request.results import Result, Review, Verdict
from generation.request.tasks import (
    CompletionRequest,
    NameRequest,
    ProseRequest,
    Request,
    ScoreRequest,
)

_REMARKS = {"invent": "an invented grape", "haiku": "a haiku", "couplet": "a couplet"}


def engine_title(name: str) -> str:
    return ENGINES[name].title if name in ENGINES else name


def poured(request: Request, result: Result) -> Reply:
    footer = [
        result.notice,
        f"Set aside: {'; '.join(result.set_aside)}." if result.set_aside else None,
        f"Written by a model: {engine_title(result.engine)} · {result.model}",
    ]
    return Reply(
        f"“{request.text}”\n\n{result.text}" if isinstance(request, ScoreRequest) else result.text,
        title=title(request, result if isinstance(result, Review) else None),
        footer=" ".join(filter(None, footer)),
        family=None if isinstance(result, Verdict) else result.family,
    )


def title(request: Request, review: Review | None = None) -> str:
    """What was understood and, once there is a review, what it was written to."""
    if isinstance(request, ScoreRequest):
        return "The critic's verdict"
    if isinstance(request, NameRequest):
        return "A grape that does not exist"
    wine = request.wine
    subject = review.variety if review else wine.subject or "A surprise"
    author = review.resolved.author if review and review.resolved else request.author
    unit = "points" if not request.in_stars else "star" if request.points == 1 else "stars"
    mood: str | None = request.sentiment
    if isinstance(request, CompletionRequest):  # its text decides
        mood = review.sentiment if review else None
    parts = [
        subject + (f" from {wine.origin}" if wine.origin else ""),
        wine.family and wine.family not in subject.lower() and wine.family,
        _REMARKS.get(request.task),
        mood if request.points is None else f"{request.points} {unit}",
        request.keywords and f"with {', '.join(request.keywords)}",
        isinstance(request, ProseRequest) and request.longest and f"{request.longest} characters",
        author and f"in the style of {author}",
    ]
    return " · ".join(str(part) for part in parts if part)
