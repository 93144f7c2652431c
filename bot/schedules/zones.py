"""Time zones as people type them: `Europe/Paris`, `new york`, `Japan`, `PST` or `UTC+5:30`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from generation.errors import SommelierError
from generation.text.words import fold, joined

UTC = "UTC"

_OFFSET = re.compile(r"(?:utc|gmt) ?([+-]) ?(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)
_SUFFIX = re.compile(r"(?: (?:standard|daylight|summer|local))?(?: time(?: ?zone)?)?$")
_LARGEST_OFFSET = 14
_EXAMPLES_SHOWN = 4
# Whoever says EST means New York's clocks, in summer too. IANA's zone of that name never changes.
_OTHER_NAMES = {
    UTC: "utc, gmt, zulu, greenwich mean",
    "America/New_York": "et, est, edt, eastern, us eastern, nyc, boston, washington dc, dc, miami, "
    "atlanta, philadelphia, new york city, ny, east coast",
    "America/Chicago": "ct, cst, cdt, central, us central, austin, dallas, houston, minneapolis, "
    "texas",
    "America/Denver": "mt, mst, mdt, mountain, us mountain, salt lake city",
    "America/Los_Angeles": "pt, pst, pdt, pacific, us pacific, la, sf, san francisco, san diego, "
    "seattle, california, west coast",
    "America/Anchorage": "akst, akdt",
    "Pacific/Honolulu": "hst",
    "America/Toronto": "ottawa",
    "America/Sao_Paulo": "brt, rio de janeiro",
    "Europe/London": "bst, british, uk, britain, united kingdom, england, scotland, wales, "
    "edinburgh, manchester",
    "Europe/Paris": "cet, cest, central european",
    "Europe/Athens": "eet, eest, eastern european",
    "Europe/Lisbon": "western european",
    "Europe/Moscow": "msk",
    "Europe/Berlin": "munich, munchen, cologne, hamburg, frankfurt",
    "Europe/Madrid": "barcelona",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva",
    "Africa/Johannesburg": "sast, cape town",
    "Asia/Kolkata": "mumbai, delhi, new delhi, bangalore, bengaluru",
    "Asia/Shanghai": "beijing",
    "Asia/Hong_Kong": "hkt",
    "Asia/Seoul": "kst, south korea",
    "Asia/Singapore": "sgt",
    "Asia/Tokyo": "jst",
    "Australia/Sydney": "aest, aedt, australian eastern",
    "Australia/Adelaide": "acst, acdt",
    "Australia/Perth": "awst",
    "Pacific/Auckland": "nzst, nzdt, nz, new zealand, wellington",
}
_AMBIGUOUS = {"ist": ["Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"]}


def zone_named(name: str) -> tzinfo:
    """For a name that `find_zone` has given."""
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(ahead if offset[1] == "+" else -ahead)
    return ZoneInfo(name)


def find_zone(typed: str) -> str | None:
    """Raises SommelierError for a name that covers different clocks."""
    if offset := _OFFSET.fullmatch(typed):
        hours = int(offset[2])
        name = f"UTC{offset[1]}{hours:02}:{offset[3] or '00'}"
        return name if hours <= _LARGEST_OFFSET else None
    zones = _zones_by_name().get(_SUFFIX.sub("", _key(typed)), [])
    different = list({_offsets(zone): zone for zone in reversed(zones)}.values())[::-1]
    if different[1:]:
        examples = joined(different[:_EXAMPLES_SHOWN], "or")
        raise SommelierError(f"{typed} can mean several time zones. Name one, such as {examples}.")
    return zones[0] if zones else None


def lies_in(zone: str, place: str) -> bool:
    return zone in _zones_by_name().get(_key(place), [])


@cache
def _zones_by_name() -> dict[str, list[str]]:
    countries, of_country = dict(_table("iso3166.tab")), defaultdict(list)
    for code, _, zone, *_ in _table("zone.tab"):
        of_country[fold(countries[code])].append(zone)
    of_country["us"] = of_country["usa"] = of_country["united states"]
    listed = files("tzdata").joinpath("zones").read_text("utf-8").split()
    zones = [zone for zone in listed if "/" in zone]
    current = {zone for some in of_country.values() for zone in some}
    # Older names come first, so that a current one wins.
    cities = {
        fold(zone.rpartition("/")[2]): [zone]
        for zone in sorted(zones, key=current.__contains__)
        if not zone.startswith(("Etc/", "Brazil/", "Canada/", "Mexico/"))
    }
    others = {name: [zone] for zone, names in _OTHER_NAMES.items() for name in names.split(", ")}
    return {**of_country, **cities, **{_key(z): [z] for z in zones}, **others, **_AMBIGUOUS}


def _key(name: str) -> str:
    """`Etc/GMT+5` is not `Etc/GMT-5`."""
    return fold(name.replace("+", " plus "))


def _table(name: str) -> Iterator[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
    return (line.split("\t") for line in lines if not line.startswith("#"))


def _offsets(zone: str) -> tuple[timedelta | None, ...]:
    """In winter and in summer."""
    year = datetime.now().year
    return tuple(ZoneInfo(zone).utcoffset(datetime(year, month, 15)) for month in (1, 7))
