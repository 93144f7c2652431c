"""The weekly digest: the best-liked note, the best taster, and how the palate moved."""

from bot.chat.messages import Reply
from bot.commands.services import Services
from bot.delivery.jobs import Delivery, Layout
from bot.games.wording import counted
from bot.store.guesses import Taster
from bot.store.palates import palate_of
from bot.store.places import Place
from bot.store.schedules import Schedule
from bot.store.standings import favourites
from generation.text.words import clip

_WEEK = 7 * 86400
_LONGEST_NOTE, _LONGEST_PALATE, _LONGEST_NAME = 1200, 500, 40


async def write_digest(bot: Services, schedule: Schedule, due: float) -> tuple[str, str | None]:
    """Of the week before it was due. Also returns the palate, for the next one to compare with."""
    week = due - _WEEK, due
    palate = await palate_in_words(bot, schedule.place)
    parts = [
        await _best_liked(bot, schedule, week),
        _best_taster(await bot.rounds.guesses.best_taster(schedule.place, *week)),
        f"The palate: {_movement(schedule.palate, palate)}",
    ]
    return "\n\n".join(parts), schedule.palate if palate is None else palate


async def _best_liked(bot: Services, schedule: Schedule, week: tuple[float, float]) -> str:
    """As `top` has it: from this channel, and with no words that someone typed."""
    if not (best := await favourites(bot.database, *schedule.place, schedule.channel, week)):
        return "Best-liked note: none here this week. Give one that you like a 👍."
    variety, text, up, down = best[0]
    return f"Best-liked note: {variety} · 👍 {up}  👎 {down}\n{clip(text, _LONGEST_NOTE)}"


def _best_taster(best: Taster | None) -> str:
    if not best:
        return "Best taster: nobody scored this week. To play a round: blind"
    record = f"{counted(best.points, 'point')}, with {best.correct} of {best.played} right"
    return f"Best taster: {clip(best.name, _LONGEST_NAME)} · {record}"


async def palate_in_words(bot: Services, place: Place) -> str | None:
    """Empty where there is none, and None while it is being fitted anew."""
    is_on = (await bot.workspaces.settings(place)).palate
    if not (is_on and await bot.palates.has_consent(place)):
        return ""
    palate, is_due = await palate_of(bot.database, place)
    if palate and palate.taste:
        return clip(palate.about, _LONGEST_PALATE)
    return None if is_due and not palate else ""


def _movement(before: str | None, now: str | None) -> str:
    if now is None:
        return "I am still reading the latest votes."
    if not now:
        return f"{'it has faded' if before else 'there is none yet'}. To see why: palate"
    if before is None:
        return f"{now}."
    if not before:
        return f"one has formed, and {now}."
    return (
        f"it held steady, and {now}." if before == now else f"it moved. Was: {before}. Now: {now}."
    )


def _finished(delivery: Delivery, vote_buttons: bool) -> Reply:
    footer = "A model writes the notes."
    return Reply(delivery.content["text"], title="The week in the cellar", footer=footer)


LAYOUT = Layout("digest", lambda *_: Reply("Looking back on the week…"), _finished)
