"""Reads a time, days and a zone, in any order: `weekdays at 9am new york`, `fri 17:30 CET`."""

import re
from collections.abc import Iterator
from datetime import time
from functools import cache
from typing import NamedTuple

from bot.schedules.timetable import DAYS, EVERY_DAY, WEEKDAYS
from bot.schedules.zones import find_zone, lies_in
from generation.errors import SommelierError
from generation.text.keys import listed
from generation.text.words import fold, tidy
from generation.wine.tables import tables

_LONGEST = 200
_WORD, _WORDS_IN_A_ZONE = r"[^\s,]+", 4
_BESIDE_A_ZONE = {"at", "in", "on", "time", "zone"}
_TAKES_NO_WINE = re.compile(r"\b(?:blind|digest)\b", re.IGNORECASE)
_HOURS = listed("one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve")
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?s?"
_NOT = (
    r"except(?: for)?|excluding|apart from|other than|without|skip(?:ping)?|but(?: not)?|not?|never"
)
_DAYS = re.compile(
    rf"\b(?:(?P<but>{_NOT}) )?(?:only )?(?:on |at )?(?:the )?(?:(?P<first>{_DAY})"
    rf"(?:(?: ?[-–] ?| to | through | thru | until )(?P<last>{_DAY}))?"
    r"|(?P<group>(?:week ?|work(?:ing)? ?|business |every ?|each )days?|week ?ends?|m-f))"
    r"(?: only|(?P<off> off| excluded))?\b/?",
    re.IGNORECASE,
)
# Other ways to write a time or an offset, each with the plain form that it is rewritten to.
_RESPELLINGS = [
    (r"(?<=\d[ap]m)(?=[a-z])", " "),  # 9amEST
    (r"\b(utc|gmt) ?([+-]) ?(?=\d)", r"\1\2"),  # UTC + 2
    (r"(?<=\d)z\b", " UTC"),  # 09:00Z
    (r"(?<=:\d\d)(?=\+\d)|(?<= )(?=\+\d|-\d\d:\d\d)", " UTC"),  # 09:00+02:00, 9am -05:00
    (r"\b(\d\d?:\d\d):00\b", r"\1"),  # 09:00:00
    (r"\b(\d\d?)(\d\d)(?= ?[ap]\.?m\b)", r"\1:\2"),  # 930am
    (r"(?<!\S)(0\d|1[0-8]|2[1-3])([0-5]\d)(?![^\s,])", r"\1:\2"),  # 1730, but no vintage
]
_PART_OF_THE_DAY = re.compile(
    r"\b(?:(?:in the|at|every|each) )?(morning|afternoon|evening|night)s?\b", re.IGNORECASE
)
_SPELT_HOUR = re.compile(rf"\b(?:{'|'.join(_HOURS)})(?= (?:[ap]\.?m|o'clock)\b)", re.IGNORECASE)
_TIME = re.compile(
    r"(?<![^\s,@])(?!(?<=\bfor )[\d.]+h)(?:(?P<named>(?:12 )?(?:noon|midday|midnight))"
    r"|(?!\d\d? (?:points?|pts?|stars?|words|characters|hours?|hrs?|min\w*)\b)"
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)|(?P<h>h))?(?: ?o'clock)?(?: ?(?P<half>[ap])\.?m\.?)?)"
    r"(?![^\s,.!]|[.,]\d)",
    re.IGNORECASE,
)
_EARLIEST_PLAIN_HOUR = 8  # `at 4` may well mean the afternoon
_FILLER = re.compile(
    r"(?:^|(?<=,))(?:\s*(?:(?:at|on|in|every|each|and|a|the)\b|[@&.!()]))*\s*(?:,|$)"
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
    text = tidy(typed).replace("−", "-")
    text = _SPELT_HOUR.sub(lambda hour: str(_HOURS.index(fold(hour[0].upper())) + 1), text)
    for spelling, plain in _RESPELLINGS:
        text = re.sub(spelling, plain, text, flags=re.IGNORECASE)
    days, text = _take_days(text)
    at, text = _take_time(text)
    zone, text = _take_zone(text)
    parts = (part.strip() for part in _FILLER.sub(",", text).split(","))
    return When(at, days, zone, ", ".join(filter(None, parts)))


def _take_days(text: str) -> tuple[frozenset[int] | None, str]:
    wanted, unwanted, is_past_a_but = set[int](), set[int](), False
    for found in _DAYS.finditer(text):
        is_past_a_but |= bool(found["but"])
        (unwanted if is_past_a_but or found["off"] else wanted).update(_days_in(found))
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
    part = _PART_OF_THE_DAY.search(text)
    rest = _PART_OF_THE_DAY.sub(" , ", _TIME.sub(" , ", text))
    return _time_in(times[0], part[1].lower() if part else None), rest


def _time_in(found: re.Match[str], part_of_the_day: str | None) -> time:
    """Without am, pm or a part of the day, the clock has 24 hours."""
    if found["named"]:
        return time(0 if "night" in found["named"].lower() else 12)
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    half = (found["half"] or "").lower()
    if part_of_the_day and not half and 1 <= hour <= 12:
        is_after_midnight = part_of_the_day == "night" and hour % 12 < 5
        half = "a" if part_of_the_day == "morning" or is_after_midnight else "p"
    if minute > 59 or not (1 <= hour <= 12 if half else hour <= 23):
        raise SommelierError(f"{found[0]} is not a time. Try one like 9am or 17:30.")
    is_bare = not (half or found["minute"] or found["h"] or found["hour"].startswith("0"))
    if is_bare and hour < _EARLIEST_PLAIN_HOUR:
        raise SommelierError(f"Is that {hour}am or {hour}pm?")
    return time(hour % 12 + 12 * (half == "p") if half else hour, minute)


def _take_zone(text: str) -> tuple[str | None, str]:
    """The first one, at its longest, and with its country if that follows: `Paris, France`."""
    names = list(_runs_of_words(text))
    for name in names:
        if not _is_the_wines(name, names) and (zone := find_zone(name[0])):
            following = re.compile(r"[\s,]*([^,]*)").match(text, name.end())
            end = following.end() if following and lies_in(zone, following[1]) else name.end()
            return zone, f"{text[: name.start()]} , {text[end:]}"
    return None, text


def _runs_of_words(text: str) -> Iterator[re.Match[str]]:
    """In order of their first words, and the longest first. None has a comma in it."""
    for word in re.finditer(_WORD, text):
        for more in reversed(range(_WORDS_IN_A_ZONE)):
            if run := re.compile(rf"{_WORD}(?: {_WORD}){{{more}}}").match(text, word.start()):
                yield run


def _is_the_wines(name: re.Match[str], others: list[re.Match[str]]) -> bool:
    """A place after `from` is, and so is a wine region among other words: `mendoza malbec`."""
    before = name.string[: name.start()].rpartition(",")[2]
    after = name.string[name.end() :].partition(",")[0]
    beside = set(fold(f"{before} {after}").split())
    if "from" in fold(before).split():
        return True
    around = (run[0] for run in others if run.start() <= name.start() and run.end() >= name.end())
    is_a_request = bool(beside - _BESIDE_A_ZONE) and not _TAKES_NO_WINE.search(name.string)
    return is_a_request and not _wine_regions().isdisjoint(map(fold, around))


@cache
def _wine_regions() -> frozenset[str]:
    """Without New York, which far more often means its clocks."""
    return frozenset(map(fold, tables().places)) - {"new york"}
