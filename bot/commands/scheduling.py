"""`daily` and `weekly`: an admin sets, lists and ends what the bot posts unasked."""

import re
import time
from collections.abc import Sequence
from functools import partial

from bot.chat.messages import Reply
from bot.commands.digest import palate_in_words
from bot.commands.pour import job_for
from bot.commands.scheduled_posts import LAYOUTS, read_round
from bot.commands.spec import Argument, Call, CommandSpec, Option, Permission
from bot.schedules.parsing import When, read_when
from bot.schedules.timetable import DAYS, EVERY_DAY, Timetable
from bot.schedules.wording import NAMES, described, standing
from bot.schedules.zones import UTC
from bot.store.schedules import Kind, Schedule, delete_schedules, schedules_in, set_schedule
from bot.workspaces.rules import allows
from generation.errors import SommelierError
from generation.request.tasks import NoteRequest
from generation.text.words import clip, fold, joined, tidy

_MOST_SCHEDULES, _MOST_LISTED = 100, 12
_DAILY: Sequence[Kind] = ("note", "blind")
_WEEKLY: Sequence[Kind] = ("digest",)
_USAGE = (
    "daily 9am Paris · daily blind weekdays 17:30 new york · daily 9am italian red · "
    "weekly friday 4pm · daily off · weekly off"
)
_OFF = re.compile(
    r"(?:(?P<before>note|blind|digest) )?(?:off|stop|cancel|remove|delete|disable|end)"
    r"(?: (?P<kind>note|blind|digest)(?: hard)?)?(?: (?P<where>\S+))?"
)
_A_NOTE = re.compile(r"^(?:an? )?note(?: of the day)?\b[\s,:]*", re.IGNORECASE)
_A_DIGEST = re.compile(r"^(?:an? )?(?:digest|summary|recap)\b[\s,:]*", re.IGNORECASE)
_ANOTHER_CHANNEL = re.compile(r"(?<!\S)<?#")


async def _run(kinds: Sequence[Kind], call: Call) -> Reply:
    said = fold(call.argument)
    if said in ("", "list", "show", "status", "help"):
        return await _list(call)
    if off := _OFF.fullmatch(said):
        named = off["before"] or off["kind"]
        return await _end(call, [k for k in kinds if named in (k, None)], off["where"])
    if _ANOTHER_CHANNEL.search(call.argument):
        raise SommelierError("Say that in the channel where it should go, without naming one.")
    when = _read_when(call)
    if when.at is None:
        raise SommelierError(f"At what time? For example: {_USAGE}")
    kind, wish = _read_digest(when) if kinds is _WEEKLY else await _read_daily(call, when)
    return await _set(call, when, kind, wish)


def _read_when(call: Call) -> When:
    """A wine that has a box of its own is never searched for a zone, since Madeira is both."""
    wine = call.command.options.get("wine", "").strip()
    when = read_when(call.argument.removesuffix(wine))
    return when._replace(rest=", ".join(filter(None, [when.rest, tidy(wine)])))


def _read_digest(when: When) -> tuple[Kind, str]:
    if rest := _A_DIGEST.sub("", when.rest):
        raise _not_understood(rest, "A weekly note or round is a daily one that names its day.")
    if len(when.days or ()) != 1:
        raise SommelierError("Name one day of the week, as in: weekly friday 4pm Paris")
    return "digest", ""


async def _read_daily(call: Call, when: When) -> tuple[Kind, str]:
    if "blind" in fold(when.rest).split():
        return "blind", str(read_round(when.rest))
    if "digest" in when.rest.lower():
        raise SommelierError("A digest is weekly, as in: weekly friday 4pm Paris")
    wish = _A_NOTE.sub("", when.rest)
    try:
        request = (await job_for(call.bot, wish)).request
    except SommelierError as error:
        raise _not_understood(wish, str(error)) from None
    # Nobody asks for these posts, so nobody could have their words erased from them.
    if request.typed_text or not isinstance(request, NoteRequest):
        raise _not_understood(wish, "A daily note takes a grape, a place, a mood and a length.")
    return "note", wish


def _not_understood(rest: str, more: str = "") -> SommelierError:
    return SommelierError(
        f"I can't use “{clip(rest, 60)}”, so nothing is scheduled. If it is a time zone, "
        f"give one like Europe/Paris or UTC+2. {more}".strip()
    )


async def _set(call: Call, when: When, kind: Kind, wish: str) -> Reply:
    bot, command = call.bot, call.command
    settings = await bot.workspaces.settings(call.place)
    if not allows(settings, command.channel, command.parent_channel):
        raise SommelierError("I don't pour in this channel. First say: settings channels add")
    assert when.at is not None
    timetable = Timetable(when.at, when.days or EVERY_DAY, when.zone or settings.zone or UTC)
    schedule = Schedule(
        *(*call.place, command.channel, command.parent_channel, kind, wish),
        *timetable.stored(),
        admin=command.user,
        due=timetable.next_after(time.time()),
        palate=(await palate_in_words(bot, call.place)) if kind == "digest" else None,
    )
    if not await set_schedule(bot.database, schedule, _MOST_SCHEDULES):
        raise SommelierError(f"There can be {_MOST_SCHEDULES} schedules here. End one first.")
    if when.zone:
        await bot.workspaces.change(*call.place, zone=when.zone)
    await call.audit_here(f"set a {described(schedule)}, in {command.channel}")
    is_assumed = not (when.zone or settings.zone)
    return Reply(
        f"This channel gets a {described(schedule)}. {standing(schedule)}"
        + " You named no time zone. If UTC is wrong, say it again with your city." * is_assumed,
        footer=f"It replaces any other {NAMES[kind]} here. If the channel is private, invite me.",
    )


async def _list(call: Call) -> Reply:
    found = await schedules_in(call.bot.database, call.place)
    found.sort(key=lambda each: (each.channel != call.command.channel, not each.stopped))
    lines = [
        f"{'Here' if each.channel == call.command.channel else f'In {each.channel}'}: "
        f"{clip(described(each), 140)}. {standing(each)}"
        for each in found[:_MOST_LISTED]
    ]
    if more := len(found[_MOST_LISTED:]):
        lines.append(f"And {more} more. Ask in a channel to see its own.")
    body = "\n".join(lines) or "Nothing is scheduled in this workspace."
    return Reply(body, title="Schedules", footer=_USAGE)


async def _end(call: Call, kinds: Sequence[Kind], where: str | None) -> Reply:
    """Another channel can be named, since it may be one that no longer exists."""
    channel = call.command.channel if where in (None, "here") else where or ""
    ending = [
        each
        for each in await schedules_in(call.bot.database, call.place)
        if each.kind in kinds and fold(channel) in (fold(each.channel), "all", "everywhere")
    ]
    if not ending:
        raise SommelierError("There is no such schedule. To see them all: daily")
    await delete_schedules(call.bot.database, [each.id for each in ending])
    ended = joined(f"the {NAMES[each.kind]} in {each.channel}" for each in ending)
    await call.audit_here(f"ended {ended}")
    return Reply(f"I have ended {clip(ended, 2000)}.")


_ADMIN = Permission.WORKSPACE_ADMIN
_WHEN = Argument("when", "A time, days and a time zone, or off")
_TIME = Option("time", "Such as 9am or 17:30, or off")
_ZONE = Option("zone", "Such as Europe/Paris or New York")

COMMANDS = [
    CommandSpec(
        "daily",
        partial(_run, _DAILY),
        _ADMIN,
        summary="a note or a blind round of the day",
        examples=["9am Paris", "blind weekdays 17:30 new york", "off"],
        phrasings=["schedules?", "(?:turn )?(off|stop|cancel) (?:the )?daily"],
        argument=_WHEN,
        options=[
            _TIME,
            Option("days", "Such as weekdays, or mon, wed. Every day by default"),
            _ZONE,
            Option("what", "A note by default", choices=["note", "blind", "blind hard"]),
            Option("wine", "For a note: a request, such as italian red"),
        ],
        layouts=LAYOUTS,
    ),
    CommandSpec(
        "weekly",
        partial(_run, _WEEKLY),
        _ADMIN,
        summary="a digest of the week",
        examples=["friday 4pm Paris"],
        phrasings=["(?:turn )?(off|stop|cancel) (?:the )?(?:weekly|digest)"],
        argument=_WHEN,
        options=[Option("day", "Of the week", choices=DAYS), _TIME, _ZONE],
    ),
]
