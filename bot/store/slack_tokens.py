"""The tables of OAuth tokens, which slack_sdk makes and fills."""

from collections.abc import Callable

from sqlalchemy import TableClause, column, delete, inspect, select, table, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.database import flush_log

_BOTS, _INSTALLATIONS = (
    table(name, column("client_id"), column("team_id"), column("bot_token"))
    for name in ("slack_bots", "slack_installations")
)


async def teams_with_tokens(database: AsyncEngine, client_id: str) -> set[str]:
    async with database.connect() as connection:
        return set(await connection.scalars(select(_BOTS.c.team_id).filter_by(client_id=client_id)))


async def encrypt_plain_tokens(database: AsyncEngine, encrypt: Callable[[str], str]) -> None:
    """Those that were stored before tokens were encrypted."""
    async with database.begin() as connection:
        for tokens in await _existing(connection):
            plain = select(tokens.c.bot_token).where(tokens.c.bot_token.startswith("xox"))
            for token in set(await connection.scalars(plain)):
                replacing = update(tokens).filter_by(bot_token=token)
                await connection.execute(replacing.values(bot_token=encrypt(token)))
    await flush_log(database)


async def delete_tokens(connection: AsyncConnection, **which: str) -> None:
    for tokens in await _existing(connection):
        await connection.execute(delete(tokens).filter_by(**which))


async def _existing(connection: AsyncConnection) -> list[TableClause]:
    names = await connection.run_sync(lambda sync: inspect(sync).get_table_names())
    return [tokens for tokens in (_BOTS, _INSTALLATIONS) if tokens.name in names]
