"""A post that shows one review: how it looks, and what its buttons do."""

from dataclasses import replace
from functools import partial

from bot.chat.messages import Button, Direction, Reply
from bot.commands.presentation import poured, title
from bot.commands.spec import ButtonSpec, Call, Enqueue
from bot.delivery.jobs import Delivery, Job, Layout
from bot.learning.palates import LEANED
from bot.store.dials import dials_in
from bot.store.intake import GONE
from generation.artifacts.catalogue import Scale
from generation.errors import SommelierError
from generation.request.results import Result, Review
from generation.request.tasks import (
    FactRequest,
    InventionRequest,
    NoteRequest,
    Request,
    ScoreRequest,
)

_STEP = 0.3  # of the scale: about one mood, since a smaller step would not show


def _pending(delivery: Delivery, place: int) -> Reply:
    return Reply(
        f"Number {place} in the queue…" if place else "Pouring…",
        title=title(delivery.jobs[0].request),
        byline=byline(delivery),
    )


def _finished(delivery: Delivery, vote_buttons: bool) -> Reply:
    (job,) = delivery.jobs
    assert job.result
    offered = [_UP, _DOWN] * (vote_buttons and job.votable) + _follow_ups(job.request) + [REMOVE]
    buttons = [(button.label, Button(button.name, job.handle)) for button in offered]
    reply = poured(job.request, job.result)
    if job.result.options.get(LEANED):
        reply = replace(reply, footer=f"{reply.footer} · to the palate here")
    return replace(reply, byline=byline(delivery), buttons=buttons)


def byline(delivery: Delivery) -> str:
    asker, take = delivery.address.get("asker"), delivery.take
    return " · ".join(part for part in (asker and f"For {asker}", take and f"Take {take}") if part)


def _follow_ups(request: Request) -> list[ButtonSpec]:
    if isinstance(request, NoteRequest):
        return [_ANOTHER, _KINDER, _HARSHER]
    return [] if isinstance(request, ScoreRequest | FactRequest) else [_ANOTHER]


async def _pressed(call: Call) -> tuple[Job, Result]:
    served = await call.bot.queue.served(call.argument, call.command)
    if not (served and served.job and served.job.result):
        raise SommelierError(GONE)
    return served.job, served.job.result


async def _vote(direction: Direction, call: Call) -> Reply:
    job, _ = await _pressed(call)
    if not job.votable:
        raise SommelierError("That review takes no more votes.")
    await call.bot.votes.press(call.command.platform, job.id, call.command.user, direction)
    return Reply(f"Noted: {(_UP if direction > 0 else _DOWN).label}")


async def _pour_again(direction: int, call: Call) -> Enqueue:
    """On the same wine, and with a score that is higher, the same or lower."""
    (job, result), parsers = await _pressed(call), call.bot.parsers
    if (_KINDER if direction else _ANOTHER) not in _follow_ups(job.request):
        raise SommelierError("That works only on a review.")
    await _check_dials(job.request, call)
    model = await parsers.successor_of(result.model)
    changes: dict[str, object] = {}
    if isinstance(result, Review):
        changes["subject"] = result.variety
        if direction:
            scale = (await parsers.for_model(model)).lexicon.scale
            changes |= _rescored(job.request, result, direction, scale)
        if isinstance(job.request, InventionRequest):  # another grape, or the same one judged anew
            changes |= {"family": result.family} if direction else {"subject": None}
    return Enqueue(LAYOUT, [[Job(job.request.again(**changes), model)]], source=job)


async def _check_dials(request: Request, call: Call) -> None:
    """A stored request holds its dials whole, and must not bring back one that was removed."""
    turned = [setting.dial for setting in request.dials] if isinstance(request, NoteRequest) else []
    for dial in turned:
        if dial.owner == "workspace" and dial not in await dials_in(call.bot.database, call.place):
            raise SommelierError(f"The dial {dial.name} has since been removed or changed.")


def _rescored(request: Request, review: Review, direction: int, scale: Scale) -> dict[str, object]:
    step = max(1, round(_STEP * (scale.high - scale.low)))
    points = min(max(review.points + direction * step, scale.low), scale.high)
    if points == review.points:
        mood = "kind" if direction > 0 else "harsh"
        # Beside a producer's name, points would read as a rating of its wine.
        start = "That" if getattr(request, "producer", None) else f"At {points} points, that"
        raise SommelierError(f"{start} is as {mood} as I get.")
    return {"points": points, "in_stars": scale.is_stars, "sentiment": scale.sentiment(points)}


async def _remove(call: Call) -> Reply | None:
    """A moderator may remove even a message that the database no longer knows."""
    bot, served = call.bot, await call.bot.queue.served(call.argument, call.command)
    if not (
        call.command.user in bot.access.admins
        or (served and served.asker == call.person)
        or await call.is_further_admin()
        or await call.respond.is_moderator()
    ):
        return Reply("Only the person who asked, or an admin, can remove it.")
    await call.respond.remove()
    if served:
        await bot.queue.erase(served.post)
    return None


def _again(name: str, direction: int) -> ButtonSpec:
    run = partial(_pour_again, direction)
    return ButtonSpec(name, run, refuse_if_slow=True, label=name.title(), typed_as=[name])


_UP = ButtonSpec("up", partial(_vote, 1), label="👍", typed_as=["+1", "👍"])
_DOWN = ButtonSpec("down", partial(_vote, -1), label="👎", typed_as=["-1", "👎"])
_ANOTHER, _KINDER, _HARSHER = _again("another", 0), _again("kinder", 1), _again("harsher", -1)
REMOVE = ButtonSpec("remove", _remove, label="Remove")
"""Its value is the handle of any job in the post, so other layouts can offer it too."""

BUTTONS = [_UP, _DOWN, _ANOTHER, _KINDER, _HARSHER, REMOVE]
LAYOUT = Layout("review", _pending, _finished)
