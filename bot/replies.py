"""The wording of replies."""

from bot.messages import Reply
from generation.menu import Menu
from generation.request import Request, Review

_ENGINE_NAMES = {"gpt2": "GPT-2", "markov": "the Markov sommelier"}

HELP = Reply(
    title="Name a wine and a mood, and I'll write a tasting note",
    body="""\
/sommelier pinot positive
/sommelier cab sauv awful
/sommelier riesling 91 points   (80 to 100, or 1 to 5 stars)
/sommelier syrah with pepper, smoked meat
/sommelier malbec from Argentina   (or barolo, champagne, red, rosé…)
/sommelier chardonnay like Jim Gordon   (help tasters lists them)
/sommelier merlot "A fruity merlot, with a smoky"
/sommelier zin neutral markov   (a word chain instead of GPT-2)""",
    footer="A model writes every note. Your 👍 and 👎 are stored, and may be used to train it.",
)


def tasters(menu: Menu) -> Reply:
    return Reply(
        title="I can write in the style of",
        body=", ".join(sorted(menu.authors)) or "Nobody: this model's corpus names no tasters.",
        footer="Say: chardonnay like NAME. It is a model's imitation, not the taster's words.",
    )


def pending(request: Request) -> Reply:
    return Reply("Pouring…", title=_understood(request, request.subject or "A surprise"))


def failure(reason: str) -> Reply:
    return Reply(reason, title="No review this time")


def poured(request: Request, review: Review) -> Reply:
    credit = f"Written by a model: {_ENGINE_NAMES[review.engine]} · {review.model}"
    return Reply(
        review.text,
        title=_understood(request, review.variety),
        footer=f"{review.notice} {credit}" if review.notice else credit,
    )


def _understood(request: Request, subject: str) -> str:
    family = request.family if request.family and request.family not in subject.lower() else None
    parts = [
        subject + (f" from {request.origin}" if request.origin else ""),
        family,
        request.sentiment if request.points is None else f"{request.points} points",
        request.keywords and f"with {', '.join(request.keywords)}",
        request.author and f"in the style of {request.author}",
    ]
    return " · ".join(str(part) for part in parts if part)
