"""The `blocked_in` table: whose votes a workspace's admins have shut out of its own rankings."""

from itertools import batched

from sqlalchemy import ColumnElement, Table, delete, exists, insert, select, true
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.games import unlearn_picks
from bot.store.places import Place, columns_of, is_in
from bot.store.schema import blocked, blocked_in, picks, reactions, requests
from bot.store.standings import recount

_AT_A_TIME = 500


def is_unblocked(table: Table, person: ColumnElement[str]) -> ColumnElement[bool]:
    """Of a row that names its workspace: neither the operator nor its admins block this person."""
    here = (blocked_in.c[name] == table.c[name] for name in ("platform", "workspace"))
    by_admins = exists().where(*here, blocked_in.c.person == person)
    return person.not_in(select(blocked.c.person)) & ~by_admins


async def set_blocked_in(database: AsyncEngine, place: Place, people: set[str]) -> None:
    """Their votes stop counting there, older ones too, and count again once they are unblocked."""
    here = columns_of(place)
    async with database.begin() as connection:
        before = set(await connection.scalars(select(blocked_in.c.person).filter_by(**here)))
        if not (changed := people ^ before):
            return
        await connection.execute(delete(blocked_in).filter_by(**here))
        if people:
            await connection.execute(insert(blocked_in), [here | {"person": p} for p in people])
        await recount_voters(connection, changed, place)


async def recount_voters(
    connection: AsyncConnection, people: set[str], place: Place | None = None
) -> None:
    """For those who have just been blocked or unblocked, in one workspace or in all."""

    def is_there(table: Table) -> ColumnElement[bool]:
        return is_in(table, place) if place else true()

    await unlearn_picks(connection, picks.c.voter.in_(people) & is_there(picks))
    voted = select(requests.c.id).join(reactions).where(is_there(requests)).distinct()
    theirs = voted.where(reactions.c.voter.in_(people))
    for some in batched(list(await connection.scalars(theirs)), _AT_A_TIME, strict=False):
        await recount(connection, some)
