"""Times and zones as people type them, and when they come round."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.schedules.parsing import read_when
from bot.schedules.timetable import EVERY_DAY, Timetable
from bot.schedules.zones import find_zone
from generation.errors import SommelierError

DAY = 86400
# Changes at 2:00, at midnight, by half an hour, by two hours, backwards in winter, and for Ramadan.
ODD_ZONES = [
    *("Europe/Paris", "America/New_York", "America/Santiago", "America/Havana", "America/Nuuk"),
    *("Australia/Lord_Howe", "Antarctica/Troll", "Europe/Dublin", "Africa/Casablanca"),
]


def instant(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("typed", "at", "days", "zone", "rest"),
    [
        ("9am", "09:00", "", None, ""),
        ("17:30 Europe/Paris", "17:30", "", "Europe/Paris", ""),
        ("weekdays at 9 AM new york", "09:00", "01234", "America/New_York", ""),
        ("new york time, 5.30 p.m. on Mon-Wed", "17:30", "012", "America/New_York", ""),
        ("every friday at noon in São Paulo", "12:00", "4", "America/Sao_Paulo", ""),
        ("12am tues, thurs and sat PST", "00:00", "135", "America/Los_Angeles", ""),
        ("12pm mon/wed/fri est", "12:00", "024", "America/New_York", ""),
        ("fri to mon 18h30 germany", "18:30", "0456", "Europe/Berlin", ""),
        ("weekends 0900 UTC + 5:30", "09:00", "56", "UTC+05:30", ""),
        ("gmt-8 midnight", "00:00", "", "UTC-08:00", ""),
        ("every day except sat and sun 8 in the evening", "20:00", "01234", None, ""),
        ("8 o'clock america/argentina/mendoza", "08:00", "", "America/Argentina/Mendoza", ""),
        ("9am Etc/GMT+5", "09:00", "", "Etc/GMT+5", ""),
        ("9am central european time", "09:00", "", "Europe/Paris", ""),
        ("blind at 9am in India", "09:00", "", "Asia/Kolkata", "blind"),
        ("9am malbec from Argentina", "09:00", "", None, "malbec from Argentina"),
        ("riesling 91 points at 7pm tokyo", "19:00", "", "Asia/Tokyo", "riesling 91 points"),
        ("9am PT", "09:00", "", "America/Los_Angeles", ""),
        ("930amEST", "09:30", "", "America/New_York", ""),
        ("nine a.m. Eastern Standard Time", "09:00", "", "America/New_York", ""),
        ("09:00:00Z", "09:00", "", "UTC", ""),
        ("09:00+02:00", "09:00", "", "UTC+02:00", ""),
        ("9am -05:00", "09:00", "", "UTC-05:00", ""),
        ("1730 London UK", "17:30", "", "Europe/London", ""),
        ("every morning at 7, Paris, France", "07:00", "", "Europe/Paris", ""),
        ("7 at night new york city", "19:00", "", "America/New_York", ""),
        *(
            (f"9am {days}", "09:00", "01234", None, "")
            for days in (
                "no weekends",
                "weekends off",
                "not at the weekend",
                "M-F",
                "weekdays only",
            )
        ),
        ("9am excluding sunday", "09:00", "012345", None, ""),
        *(
            (f"9am {wine}", "09:00", "", None, wine)
            for wine in ("mendoza malbec", "malbec argentina", "central otago pinot")
        ),
        ("9am Paris chile carmenere", "09:00", "", "Europe/Paris", "chile carmenere"),
        ("9am new york italian red", "09:00", "", "America/New_York", "italian red"),
        ("blind 9am for 2h germany", "09:00", "", "Europe/Berlin", "blind, for 2h"),
        ("9am 2019 barolo", "09:00", "", None, "2019 barolo"),
        ("9am Narnia", "09:00", "", None, "Narnia"),
        ("9:5", None, "", None, "9:5"),
    ],
)
def test_it_reads_what_people_type(typed, at, days, zone, rest):
    days = frozenset(map(int, days)) or None
    assert read_when(typed) == (at and time.fromisoformat(at), days, zone, rest)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        *((text, "not a time") for text in ("25:00", "9:75", "13pm", "0am")),
        ("friday at 4", "4am or 4pm"),
        ("9am and 5pm", "one time"),
        *(
            (f"9am {place}", "several time zones")
            for place in ("Australia", "IST", "Brazil", "USA")
        ),
        ("9am weekends but not sat-sun", "no day"),
        ("9am " * 99, "too long"),
    ],
)
def test_it_guesses_nothing(typed, said):
    with pytest.raises(SommelierError, match=said):
        read_when(typed)


def test_every_zone_is_found_by_its_own_name():
    for zone in available_timezones():
        if "/" in zone and zone[0].isupper() and not zone.startswith("US/"):
            assert find_zone(zone.lower()) == zone


@given(st.text("0123456789:. apmhutcz+-/,mondayfri"))
def test_any_text_gives_a_timetable_that_works_or_one_line(text):
    with suppress(SommelierError):
        at, days, zone, _ = read_when(text)
        assert Timetable(at or time(), days or EVERY_DAY, zone or "UTC").next_after(0) > 0


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2027-03-27T02:30+01:00", "2027-03-28T03:30+02:00"),  # 2:30 is skipped
        ("2027-03-28T03:30+02:00", "2027-03-29T02:30+02:00"),
        ("2027-10-30T02:30+02:00", "2027-10-31T02:30+02:00"),  # 2:30 comes twice
        ("2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"),
        ("2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"),
    ],
)
def test_half_past_two_in_paris(after, expected):
    timetable = Timetable(time(2, 30), EVERY_DAY, "Europe/Paris")
    assert timetable.next_after(instant(after)) == instant(expected)


def changes_of_the_clocks(zone, year):
    days = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(day) for day in range(365)]
    offset = lambda day: day.astimezone(ZoneInfo(zone)).utcoffset()  # noqa: E731
    return [day for day, later in pairwise(days) if offset(day) != offset(later)]


@given(
    st.sampled_from(ODD_ZONES),
    st.integers(2024, 2026),
    st.builds(time, st.sampled_from([23, 0, 1, 2, 3, 9]), st.sampled_from([0, 15, 30, 59])),
    st.just(EVERY_DAY) | st.frozensets(st.integers(0, 6), min_size=1),
    st.floats(0, 0.999),
)
def test_it_comes_once_on_each_of_its_days_across_any_change(zone, year, at, days, share):
    """Against a clock that is read each half hour: the first reading of that time on each day."""
    timetable = Timetable(at, days, zone)
    for change in changes_of_the_clocks(zone, year):
        first_read = {}
        for minute in range(-3 * 1440 + at.minute, 4 * 1440, 30):
            clock = datetime.fromtimestamp(now := change.timestamp() + 60 * minute, ZoneInfo(zone))
            first_read.setdefault(clock.replace(tzinfo=None), now)
        dates = [change.date() + timedelta(day) for day in range(-1, 3)]
        due = datetime.combine(dates[0], time(), ZoneInfo(zone)).timestamp() - 1
        for wanted in (datetime.combine(date, at) for date in dates if date.weekday() in days):
            due = timetable.next_after(due)
            if wanted in first_read:
                assert due == first_read[wanted]
            else:
                pushed = timetable.local(due).replace(tzinfo=None) - wanted
                assert timedelta() < pushed <= timedelta(hours=2)
            between = due + share * (timetable.next_after(due) - due)
            assert timetable.latest_by(between) == due
