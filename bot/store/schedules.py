"""The `schedules` table: what each channel is to be sent, and when it is next due."""

from typing import Literal, NamedTuple

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.places import Place, columns_of
from bot.store.schema import schedules
from bot.store.workspaces import is_out_of_reach

type Kind = Literal["note", "blind", "digest"]


class Schedule(NamedTuple):
    platform: str
    workspace: str
    channel: str
    parent_channel: str | None
    kind: Kind
    wish: str
    at: str
    """As in `09:00`."""
    days: str
    """A digit for each, where Monday is 0."""
    zone: str
    admin: str
    due: float | None
    stopped: str | None = None
    palate: str | None = None
    id: int = 0
    """A changed schedule gets a new one, so that work in hand on the old cannot touch it."""

    @property
    def place(self) -> Place:
        return self.platform, self.workspace


_ALL = select(*schedules.c[Schedule._fields])


async def set_schedule(database: AsyncEngine, schedule: Schedule, most: int) -> bool:
    """In place of the channel's other one of its kind. False if the workspace has `most` more."""
    here = columns_of(schedule.place)
    same = (schedules.c.channel == schedule.channel) & (schedules.c.kind == schedule.kind)
    others = select(func.count()).select_from(schedules).filter_by(**here).where(~same)
    row = {name: value for name, value in schedule._asdict().items() if name != "id"}
    async with database.begin() as connection:
        if (await connection.scalar(others) or 0) >= most:
            return False
        await connection.execute(delete(schedules).filter_by(**here).where(same))
        await connection.execute(insert(schedules), row)
    return True


async def schedules_in(database: AsyncEngine, place: Place) -> list[Schedule]:
    query = _ALL.filter_by(**columns_of(place)).order_by(schedules.c.id)
    async with database.connect() as connection:
        return [Schedule(*row) for row in await connection.execute(query)]


async def delete_schedules(database: AsyncEngine, ids: list[int]) -> None:
    async with database.begin() as connection:
        await connection.execute(delete(schedules).where(schedules.c.id.in_(ids)))


async def longest_due(database: AsyncEngine, platform: str, now: float) -> Schedule | None:
    """Those of a workspace that is out of reach wait for it to come back."""
    due = _ALL.filter_by(platform=platform).where(schedules.c.due <= now)
    query = due.where(~is_out_of_reach(schedules)).order_by(schedules.c.due).limit(1)
    async with database.connect() as connection:
        row = (await connection.execute(query)).first()
    return Schedule(*row) if row else None


async def advance(connection: AsyncConnection, moved_on: Schedule) -> bool:
    """False if it has been changed, ended or stopped meanwhile, or its workspace has left."""
    this = update(schedules).filter_by(id=moved_on.id, stopped=None)
    moving = this.where(~is_out_of_reach(schedules)).values(
        due=moved_on.due, palate=moved_on.palate
    )
    return bool((await connection.execute(moving)).rowcount)


async def stop(database: AsyncEngine, why: str, **which: object) -> None:
    """They fall due at once, for their admins to be told."""
    stopping = update(schedules).filter_by(**which, stopped=None)
    async with database.begin() as connection:
        await connection.execute(
            stopping.where(~is_out_of_reach(schedules)).values(stopped=why, due=0)
        )


async def tell_at(database: AsyncEngine, id: int, due: float | None) -> None:
    """For one that has stopped. None means that there is no more to tell."""
    stopped = update(schedules).filter_by(id=id).where(schedules.c.stopped.is_not(None))
    async with database.begin() as connection:
        await connection.execute(stopped.values(due=due))
