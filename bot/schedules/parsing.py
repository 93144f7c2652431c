"""Reads a time, days and a zone, in any order: `weekdays at 9am new york`, `fri 17:30 CET`."""

import re
from datetime import time
from typing import NamedTuple

from bot.schedules.timetable import DAYS, EVERY_DAY, WEEKDAYS
from bot.schedules.zones import find_zone
from generation.errors import SommelierError
from generation.text.words import tidy

_LONGEST = 200
_WORDS_IN_A_ZONE = 4
_COULD_BE_EITHER = [f"{hour}{end}" for hour in range(1, 8) for end in ("", " o'clock")]
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?s?"
_DAYS = re.compile(
    rf"\b(?P<but>(?:except|but not|but|not) (?:on )?)?(?:(?P<first>{_DAY})"
    rf"(?:(?: ?[-–] ?| to | through | thru )(?P<last>{_DAY}))?"
    r"|(?P<group>(?:week ?|work ?|every ?|each )days?|week ?ends?))\b/?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"\b(utc|gmt) ?([+−-]) ?(?=\d)", re.IGNORECASE)
_TIME = re.compile(
    r"(?<![^\s,@])(?:(?P<named>(?:12 )?(?:noon|midday|midnight))"
    r"|(?P<hour>\d\d?)(?:(?:[:.h]|(?<=0\d))(?P<minute>\d\d)|h)?"
    r"(?: ?o'clock)?(?: ?(?P<half>[ap])\.?m\.?| in the (?P<part>morning|afternoon|evening))?)"
    r"(?![^\s,.]|[.,]\d| (?:points?|pts?|stars?|words|characters|hours?|min\w*)\b)",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"(?:^|(?<=,))(?:\s*(?:(?:at|on|in|every|each|and|a|the)\b|[@&.]))*\s*(?:,|$)"
    r"|(?:\s+(?:at|on|in|every|each|and|@))+\s*(?=,|$)",
    re.IGNORECASE,
)


class When(NamedTuple):
    """None stands for what was not typed."""

    at: time | None
    days: frozenset[int] | None
    zone: str | None
    rest: str


def read_when(typed: str) -> When:
    """Each part that is taken out leaves a comma, so that its neighbours do not run together."""
    if len(typed) > _LONGEST:
        raise SommelierError(f"That is too long: {_LONGEST} characters at most.")
    text = _OFFSET.sub(lambda found: found[1] + found[2].replace("−", "-"), tidy(typed))
    days, text = _take_days(text)
    at, text = _take_time(text)
    zone, text = _take_zone(text)
    parts = (part.strip() for part in _FILLER.sub(",", text).split(","))
    return When(at, days, zone, ", ".join(filter(None, parts)))


def _take_days(text: str) -> tuple[frozenset[int] | None, str]:
    wanted, unwanted = set[int](), set[int]()
    for found in _DAYS.finditer(text):
        (unwanted if found["but"] or unwanted else wanted).update(_days_in(found))
    if not (days := frozenset(wanted or EVERY_DAY) - unwanted):
        raise SommelierError("That leaves no day of the week.")
    return days if wanted or unwanted else None, _DAYS.sub(" , ", text)


def _days_in(found: re.Match[str]) -> frozenset[int]:
    if group := (found["group"] or "").lower():
        return (
            EVERY_DAY if group[0] == "e" else EVERY_DAY - WEEKDAYS if "end" in group else WEEKDAYS
        )
    short = [day[:3] for day in DAYS]
    ends = found["first"], found["last"] or found["first"]
    first, last = (short.index(name[:3].title()) for name in ends)
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def _take_time(text: str) -> tuple[time | None, str]:
    if not (times := list(_TIME.finditer(text))):
        return None, text
    if times[1:]:
        raise SommelierError(f"Give one time, not both {times[0][0]} and {times[1][0]}.")
    return _time_in(times[0]), _TIME.sub(" , ", text)


def _time_in(found: re.Match[str]) -> time:
    """Without am or pm, the clock has 24 hours."""
    if found["named"]:
        return time(0 if "night" in found["named"].lower() else 12)
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    half = (found["half"] or found["part"] or "").lower()
    if minute > 59 or not (1 <= hour <= 12 if half else hour <= 23):
        raise SommelierError(f"{found[0]} is not a time. Try one like 9am or 17:30.")
    if found[0] in _COULD_BE_EITHER:
        raise SommelierError(f"Is that {hour}am or {hour}pm?")
    return time(hour % 12 + 12 * (half not in ("a", "morning")) if half else hour, minute)


def _take_zone(text: str) -> tuple[str | None, str]:
    """The first one, at its longest. A place after `from` is the wine's."""
    words = list(re.finditer(r"[^\s,]+", text))
    for start, first in enumerate(words):
        if re.search(r"\bfrom [^,]*$", text[: first.start()], re.IGNORECASE):
            continue
        for last in reversed(words[start : start + _WORDS_IN_A_ZONE]):
            name = text[first.start() : last.end()]
            if "," not in name and (zone := find_zone(name)):
                return zone, f"{text[: first.start()]} , {text[last.end() :]}"
    return None, text
