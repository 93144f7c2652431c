"""The `notes` table. Every query names an owner, and nothing else reads it."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.database import flush_log
from bot.store.schema import notes


class Owner(NamedTuple):
    person: str
    platform: str
    workspace: str


class Note(NamedTuple):
    key: str
    """That of the command that kept it. Buttons use it, since a number can be given out again."""
    label: str
    text: str
    variety: str | None = None
    family: str | None = None
    country: str | None = None
    points: int | None = None
    verdict: str | None = None
    guess: int | None = None
    number: int = 0
    created: float = 0.0


async def add_note(database: AsyncEngine, owner: Owner, note: Note, most: int) -> Note | None:
    """None if they have `most` already. A command that comes twice keeps one note."""
    counting = select(func.count(), func.max(notes.c.number)).filter_by(**owner._asdict())
    async with database.begin() as connection:
        if kept := (await connection.execute(_of(owner).filter_by(key=note.key))).first():
            return Note(*kept)
        count, last = (await connection.execute(counting)).one()
        if count >= most:
            return None
        note = note._replace(number=(last or 0) + 1, created=time.time())
        await connection.execute(insert(notes), owner._asdict() | note._asdict())
    return note


async def record_verdict(database: AsyncEngine, owner: Owner, note: Note) -> None:
    recording = update(notes).filter_by(**owner._asdict(), key=note.key)
    async with database.begin() as connection:
        await connection.execute(recording.values(verdict=note.verdict, guess=note.guess))


async def notes_of(database: AsyncEngine, owner: Owner, **which: object) -> list[Note]:
    """Newest first."""
    query = _of(owner).filter_by(**which).order_by(notes.c.number.desc())
    async with database.connect() as connection:
        return [Note(*row) for row in await connection.execute(query)]


async def delete_note(database: AsyncEngine, owner: Owner, note: Note) -> None:
    async with database.begin() as connection:
        await connection.execute(delete(notes).filter_by(**owner._asdict(), key=note.key))
    await flush_log(database)


def _of(owner: Owner) -> Select[*tuple[Any, ...]]:
    return select(*notes.c[Note._fields]).filter_by(**owner._asdict())
