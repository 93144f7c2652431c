"""What a person tends to like: the wines and flavours whose notes score above their own average."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from bot.store.notes import Note
from generation.text.negation import affirmed
from generation.text.words import WORD, joined, tidy
from generation.wine.tables import tables

_FEWEST_NOTES, _FEWEST_ALIKE = 3, 2
_LEAST_LEAN = 0.5  # in points
_MOST_NAMED = 2


def tendencies(notes: Sequence[Note]) -> str:
    """By their own points where they gave any, and otherwise by the critic's."""
    scored = [(note, points) for note in notes if (points := note.points or note.guess)]
    if (missing := _FEWEST_NOTES - len(scored)) > 0:
        return f"After {missing} more with points, yours or the critic's, I can say what you like."
    mean = fmean(points for _, points in scored)
    above_mean: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for note, points in scored:
        for trait in _traits(note):
            above_mean[trait].append(points - mean)
    # One average note is added to each, so that a few notes count for less than many.
    leans = {
        trait: sum(gaps) / (len(gaps) + 1)
        for trait, gaps in above_mean.items()
        if len(gaps) >= _FEWEST_ALIKE
    }
    best, _ = max(scored, key=lambda pair: pair[1])
    liked, disliked = _strongest(leans, 1), _strongest(leans, -1)
    said = [
        liked and f"You tend to like {liked}.",
        disliked and f"You are less keen on {disliked}.",
        "" if liked or disliked else "No kind of wine stands out yet.",
        f"Your average is {mean:.0f} points, and your best is {best.label}.",
    ]
    return " ".join(filter(None, said))


def _traits(note: Note) -> list[tuple[str, str]]:
    """Each with how it is worded."""
    flavours = sorted(_flavours().intersection(affirmed(WORD, tidy(note.text).lower())))
    named = [("{}", note.variety), ("{} wines", note.family), ("wines from {}", note.country)]
    return [(wording, name) for wording, name in named if name] + [
        ("notes of {}", flavour) for flavour in flavours
    ]


def _strongest(leans: dict[tuple[str, str], float], direction: int) -> str:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for (wording, name), lean in sorted(leans.items(), key=lambda item: -direction * item[1]):
        if direction * lean >= _LEAST_LEAN:
            names[wording].append(name)
    return "; ".join(wording.format(joined(some[:_MOST_NAMED])) for wording, some in names.items())


@cache
def _flavours() -> frozenset[str]:
    return frozenset(tables().descriptors["flavours"])
