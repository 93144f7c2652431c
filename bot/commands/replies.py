"""The wording of replies."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.messages import Action, Button, Order, Reply
from bot.commands.presentation import engine_title, poured, title
from bot.store.standings import Favourite, Tally, wilson
from generation.artifacts.catalogue import Catalogue
from generation.request.results import Result
from generation.request.tasks import Request

_VOTING: dict[Action, str] = {"up": "👍", "down": "👎"}
_BUTTONS: dict[Action, str] = {
    "another": "Another",
    "kinder": "Kinder",
    "harsher": "Harsher",
    "remove": "Remove",
}
_MOST_TALLIES = 10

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
/sommelier zin neutral markov   (or lstm: small writers instead of GPT-2)

/sommelier poem riesling   (a haiku; or: poem riesling couplet)
/sommelier score Ripe cherry and cedar, with a long finish.
/sommelier complete Thin and weedy, with
/sommelier name gr   (a new grape's name; invent reviews one too)
/sommelier flight barolo   (three takes, to rate one by one)
/sommelier top   (this channel's favourites)
/sommelier stats   (how the notes have gone down here)
/sommelier forget-me   (erase your votes and what you typed)

For admins: retrain, status, cancel, models, rollback""",
    footer="A model writes every note. Your 👍 and 👎 are stored, and may be used to train it.",
)
FORGOTTEN = Reply(
    "I have erased your votes, and every opening and word that you typed, along with the stored "
    "reviews that used them. Messages already in the chat stay there until someone removes them."
)


def help_with(corpora: Sequence[str]) -> Reply:
    others = "".join(f"\n/sommelier {name} WORDS 5 stars" for name in corpora)
    return replace(HELP, body=f"{HELP.body}\n\nNot only wine:{others}") if corpora else HELP


def tasters(catalogue: Catalogue) -> Reply:
    return Reply(
        title="I can write in the style of",
        body=", ".join(sorted(catalogue.authors))
        or "Nobody: this model's corpus names no tasters.",
        footer="Say: chardonnay like NAME. It is a model's imitation, not the taster's words.",
    )


def pending(order: Order, place: int) -> Reply:
    return Reply(
        f"Number {place} in the queue…" if place else "Pouring…",
        title=title(order.request),
        byline=_byline(order),
    )


def failure(reason: str) -> Reply:
    return Reply(reason, title="No review this time")


def actions_for(request: Request) -> dict[Action, str]:
    unfit = {"score": ("another", "kinder", "harsher"), "name": ("kinder", "harsher")}
    return {a: label for a, label in _BUTTONS.items() if a not in unfit.get(request.task, ())}


def served(order: Order, review: Result, vote_buttons: bool) -> Reply:
    labels = (_VOTING if vote_buttons else {}) | actions_for(order.request)
    buttons = [(label, Button(action, order.id)) for action, label in labels.items()]
    return replace(poured(order.request, review), byline=_byline(order), buttons=buttons)


def noted(direction: int) -> Reply:
    return Reply(f"Noted: {_VOTING['up' if direction > 0 else 'down']}")


def top(favourites: Sequence[Favourite]) -> Reply:
    if not favourites:
        return Reply("No favourites in this channel yet. Give a review that you like a 👍.")
    return Reply(
        "\n\n".join(f"{f.variety} · 👍 {f.up}  👎 {f.down}\n{f.text}" for f in favourites),
        title="This channel's favourites",
        footer="Written by a model. Reviews with words that someone typed are left out.",
    )


def stats(tallies: Sequence[Tally]) -> Reply:
    if not tallies:
        return Reply("Nothing has been poured here yet. Try: /sommelier pinot positive")
    reviews, up, down = (sum(getattr(t, n) for t in tallies) for n in ("reviews", "up", "down"))
    lines = [
        f"{engine_title(t.engine)}, {t.model}: {t.reviews:,} poured, {approval(t)}"
        for t in tallies[:_MOST_TALLIES]
    ]
    return Reply(
        "\n".join([f"{reviews:,} poured · 👍 {up:,} · 👎 {down:,}", "", *lines]),
        title="The cellar book",
        footer="Approval is the share of votes that are 👍, with its 95% interval.",
        picture=_chart([t for t in tallies[:_MOST_TALLIES] if t.up + t.down]),
    )


def _chart(tallies: Sequence[Tally]) -> bytes | None:
    from bot.commands.chart import interval_chart  # Pillow is not worth loading until someone asks

    rows = []
    for tally in tallies:
        low, high = wilson(tally.up, tally.down)
        rows.append(
            (f"{tally.engine}, {tally.model}", low, tally.up / (tally.up + tally.down), high)
        )
    return interval_chart(rows) if rows else None


def approval(tally: Tally) -> str:
    if not (votes := tally.up + tally.down):
        return "no votes"
    low, high = wilson(tally.up, tally.down)
    return f"{tally.up / votes:.0%} approval ({low:.0%} to {high:.0%})"


def _byline(order: Order) -> str:
    asker, take = order.address.get("asker"), order.address.get("take")
    return " · ".join(part for part in (asker and f"For {asker}", take and f"Take {take}") if part)
