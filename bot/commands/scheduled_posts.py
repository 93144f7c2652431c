"""What each kind of schedule posts."""

from dataclasses import replace

from bot.commands import digest, review_post
from bot.commands.pour import job_for
from bot.commands.services import Services
from bot.delivery.jobs import Layout, Unasked
from bot.games import round_post
from bot.games.wishes import RoundWish, read_wish
from bot.schedules.scheduler import CannotPost, Prepared
from bot.store.schedules import Schedule
from bot.workspaces.rules import allows
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

_SECONDS_OPEN, _MOST_SECONDS_OPEN = 3 * 3600, 12 * 3600
_OF_THE_DAY = Layout(
    "note of the day",
    review_post.LAYOUT.pending,
    lambda *given: replace(review_post.LAYOUT.finished(*given), byline="Note of the day"),
)
LAYOUTS = [_OF_THE_DAY, digest.LAYOUT]


def read_round(typed: str) -> RoundWish:
    return read_wish(typed, _SECONDS_OPEN, _MOST_SECONDS_OPEN)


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
        wish = read_round(schedule.wish)
        job, content = round_post.new_round(wish, models[DEFAULT_CORPUS], settings.engine)
        return Prepared(Unasked(*to, round_post.LAYOUT, [job], content))
    try:
        return Prepared(Unasked(*to, _OF_THE_DAY, [await job_for(bot, schedule.wish, place=place)]))
    except SommelierError:
        raise CannotPost("my model no longer knows that wine") from None
