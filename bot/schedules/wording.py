"""How a schedule is described to admins."""

from bot.schedules.timetable import Timetable
from bot.store.schedules import Schedule

NAMES = {"note": "note of the day", "blind": "blind round of the day", "digest": "weekly digest"}


def described(schedule: Schedule) -> str:
    wish = f" ({schedule.wish})" if schedule.wish else ""
    return f"{NAMES[schedule.kind]}{wish}, {Timetable.of(schedule)}"


def standing(schedule: Schedule) -> str:
    if schedule.stopped or schedule.due is None:
        return f"Stopped: {schedule.stopped}."
    return f"Next: {Timetable.of(schedule).local(schedule.due):%A %-d %B, %H:%M}."
