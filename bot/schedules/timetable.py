"""A local time on some days of the week, and the instants at which it comes round."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Self

from bot.schedules.zones import zone_named
from bot.store.schedules import Schedule
from generation.text.words import joined

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY, WEEKDAYS = frozenset(range(7)), frozenset(range(5))

_DAYS_SEARCHED = 9  # a week, and a day for a time that the clocks push over midnight


@dataclass(frozen=True)
class Timetable:
    """It comes round once on each of its days. A time that the clocks skip is pushed on by the
    length of the gap, and of one that they repeat, only the first counts."""

    at: time
    days: frozenset[int]
    """Monday is 0."""
    zone: str

    @classmethod
    def of(cls, schedule: Schedule) -> Self:
        days = frozenset(map(int, schedule.days))
        return cls(time.fromisoformat(schedule.at), days, schedule.zone)

    def stored(self) -> tuple[str, str, str]:
        """As a `Schedule` holds it."""
        return f"{self.at:%H:%M}", "".join(map(str, sorted(self.days))), self.zone

    def next_after(self, instant: float) -> float:
        return min(each for each in self._around(instant) if each > instant)

    def latest_by(self, instant: float) -> float:
        return max(each for each in self._around(instant) if each <= instant)

    def local(self, instant: float) -> datetime:
        return datetime.fromtimestamp(instant, zone_named(self.zone))

    def _around(self, instant: float) -> Iterator[float]:
        now = self.local(instant)
        for offset in range(-_DAYS_SEARCHED, _DAYS_SEARCHED + 1):
            if (day := now.date() + timedelta(offset)).weekday() in self.days:
                yield datetime.combine(day, self.at, now.tzinfo).timestamp()

    def __str__(self) -> str:
        named = {EVERY_DAY: "day", WEEKDAYS: "weekday"}
        days = named.get(self.days) or joined(DAYS[day] for day in sorted(self.days))
        return f"every {days} at {self.at:%H:%M}, {self.zone} time"
