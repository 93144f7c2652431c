"""What each kind of schedule posts."""

import re
from dataclasses import replace

from bot.commands import digest, review_post
from bot.commands.pour import job_for
from bot.commands.services import Services
from bot.delivery.jobs import Layout, Unasked
from bot.games.round_post import unasked_round
from bot.schedules.scheduler import CannotPost, Prepared
from bot.store.rounds import Level
from bot.store.schedules import Schedule
from bot.workspaces.rules import allows
from generation.errors import SommelierError
from generation.request.tasks import DEFAULT_ENGINE
from generation.text.words import clip, fold
from generation.wine.corpus import DEFAULT_CORPUS

_SECONDS_OPEN, _MOST_HOURS = 3 * 3600, 12
_LENGTH = re.compile(r"(?<![\w.-])([0-9]{1,4}) ?(hours?|min(?:ute)?s?)\b")
_FILLER = {"a", "an", "blind", "day", "for", "of", "open", "round", "tasting", "the"}
_OF_THE_DAY = Layout(
    "note of the day",
    review_post.LAYOUT.pending,
    lambda *given: replace(review_post.LAYOUT.finished(*given), byline="Note of the day"),
)
LAYOUTS = [_OF_THE_DAY, digest.LAYOUT]


def read_round(typed: str) -> tuple[Level, int]:
    """Its level, and how many seconds it stays open."""
    text = typed.lower()
    lengths = [int(n) * (3600 if unit[0] == "h" else 60) for n, unit in _LENGTH.findall(text)]
    said, seconds = (
        set(fold(_LENGTH.sub("", text)).split()) - _FILLER,
        sum(lengths) or _SECONDS_OPEN,
    )
    if said not in (set(), {"easy"}, {"hard"}) or 0 in lengths or seconds > _MOST_HOURS * 3600:
        raise SommelierError(
            f"I can't use “{clip(typed, 60)}”. A round of the day is easy or hard, and open for up "
            f"to {_MOST_HOURS} hours, as in: daily blind hard 9am Europe/Paris for 2 hours"
        )
    return "hard" if "hard" in said else "easy", seconds


async def prepare(bot: Services, schedule: Schedule, due: float) -> Prepared:
    settings, place = await bot.workspaces.settings(schedule.place), schedule.place
    for rules in (bot.access, settings):
        if not allows(rules, schedule.channel, schedule.parent_channel):
            raise CannotPost("it is no longer one of my channels")
    key = f"{schedule.kind} for {schedule.workspace}/{schedule.channel} at {due:.0f}"
    to = *place, schedule.channel, key
    if schedule.kind == "digest":
        text, palate = await digest.write_digest(bot, schedule, due)
        return Prepared(Unasked(*to, digest.LAYOUT, content={"text": text}), palate)
    models = await bot.parsers.active_models()  # first, so that a worker's absence stops nothing
    if schedule.kind == "blind":
        engine = settings.engine or DEFAULT_ENGINE
        level, seconds = read_round(schedule.wish)
        return Prepared(unasked_round(*to, models[DEFAULT_CORPUS], level, seconds, engine))
    try:
        return Prepared(Unasked(*to, _OF_THE_DAY, [await job_for(bot, schedule.wish, place=place)]))
    except SommelierError:
        raise CannotPost("my model no longer knows that wine") from None
