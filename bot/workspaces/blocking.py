"""Keeps the votes that count in a workspace in step with its list of blocked people."""

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.blocking import set_blocked_in
from bot.store.people import Pseudonyms
from bot.store.places import Place
from bot.store.workspaces import settings_of_blockers
from bot.workspaces.workspace import WorkspaceSettings


async def sync_blocked(
    database: AsyncEngine, people: Pseudonyms, place: Place, settings: WorkspaceSettings
) -> None:
    blocked = {people.of(place[0], user) for user in settings.blocked_users}
    await set_blocked_in(database, place, blocked)


async def sync_all_blocked(database: AsyncEngine, people: Pseudonyms) -> None:
    """At start-up, since a crash may have come between the two, or the key may be a new one."""
    for place, stored in (await settings_of_blockers(database)).items():
        await sync_blocked(database, people, place, WorkspaceSettings.model_validate(stored))
