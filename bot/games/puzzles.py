"""Sets a blind round: four grapes, one of them the answer, and a note that points to it.

The four are drawn first and the answer from among them, and the note is written again until it
fits them. So the choices say nothing about the answer, whatever a player knows of this code.
"""

import random
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from bot.delivery.jobs import Delivery, Job
from bot.store.rounds import Level, Puzzle
from generation.errors import SommelierError
from generation.request.results import Result, Review
from generation.request.tasks import ReviewRequest, Wine
from generation.wine.clues import giveaways, lead
from generation.wine.masking import masked
from generation.wine.tables import tables

_CHOICES = 4
_TRIES, _MOST_TRIES = 6, 10
_MOST_HINTS, _HINTS_TO_DRAW_FROM = 4, 6


class _Band(NamedTuple):
    """How far the answer should lead its likeliest rival, in log-odds."""

    least: float
    most: float
    hints: int
    """How many of the grape's typical flavours the first try is asked to name."""


_BANDS: dict[Level, _Band] = {"easy": _Band(2, float("inf"), 3), "hard": _Band(0, 0.8, 0)}


def draw_puzzle(
    level: Level, seconds: float, family: str | None = None, rng: random.Random | None = None
) -> Puzzle:
    """The grapes are of one colour. In a hard round, they are often taken for each other."""
    rng, clues = rng or random.SystemRandom(), tables().clues
    first = rng.choice([grape for grape in clues if family in (None, clues[grape].family)])
    if level == "hard":
        choices = [first, *clues[first].alike]
    else:
        choices = rng.sample([g for g in clues if clues[g].family == clues[first].family], _CHOICES)
    return Puzzle(
        handle=secrets.token_urlsafe(12),
        level=level,
        choices=sorted(choices),
        answer=rng.choice(choices),
        seconds=seconds,
    )


def job_for(puzzle: Puzzle, model: str, engine: str) -> Job:
    wine = Wine(subject=puzzle.answer, family=tables().clues[puzzle.answer].family)
    return Job(ReviewRequest(wine=wine, engine=engine), model, votable=False)


def as_shown(note: Review) -> str:
    origin = note.resolved.origin if note.resolved else ()
    return masked(note.text, tables().name_words, [note.variety, *origin])


async def write_fair_note(
    post: Delivery, job: Job, by_worker: Callable[[Job], Awaitable[Result]]
) -> Result:
    """A note that points elsewhere is never used. After a few tries, one that points to the answer
    more or less clearly than the level calls for will do."""
    puzzle = Puzzle.model_validate(post.content)
    band, rng = _BANDS[puzzle.level], random.Random(job.request.seed)
    hints, flavours, fair = band.hints, _telling_flavours(puzzle), []
    for tries in range(1, _MOST_TRIES + 1):
        keywords = rng.sample(flavours, min(hints, len(flavours)))
        request = job.request.again(seed=rng.getrandbits(31), keywords=keywords)
        note = await by_worker(replace(job, request=request))
        assert isinstance(note, Review)
        ahead = lead(as_shown(note), puzzle.answer, puzzle.rivals)
        if ahead > 0:
            fair.append((max(band.least - ahead, ahead - band.most, 0), note))
        if fair and (tries >= _TRIES or not fair[-1][0]):
            return min(fair, key=lambda each: each[0])[1]
        hints = min(hints + 1, _MOST_HINTS) if ahead <= band.least else max(hints - 1, 0)
    raise SommelierError("I could not write a fair note for this round. Try another.")


def _telling_flavours(puzzle: Puzzle) -> list[str]:
    """The answer's typical flavours that its rivals have least."""
    typical, known = tables().varieties[puzzle.answer], tables().descriptors["flavours"]
    single = [
        word for word in (*typical.flavours, *typical.apt) if word.isalpha() and word in known
    ]
    by_stem = {word[:5]: word for word in reversed(single)}  # not both `cherry` and `cherries`
    return giveaways(" ".join(by_stem.values()), puzzle.answer, puzzle.rivals, _HINTS_TO_DRAW_FROM)
