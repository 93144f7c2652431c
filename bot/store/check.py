"""A thorough check of the database, for `doctor` and `backup`."""

from pathlib import Path

from sqlalchemy import Text, cast, column, func, inspect, select, table
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.config import Settings
from bot.store.database import is_sqlite, open_unmigrated
from bot.store.failures import damaged
from bot.store.people import check_key
from bot.store.schema import metadata
from generation.errors import SommelierError


async def check_database(settings: Settings, with_key: bool = True) -> None:
    """Reads all of it, and checks that people.key is its key. Raises SommelierError with the file
    and the remedy. It neither makes nor migrates a database, and the bot may keep running."""
    async with open_unmigrated(settings) as database:
        if is_sqlite(database) and not Path(str(database.url.database)).exists():  # noqa: ASYNC240
            return
        async with database.connect() as connection:
            if finding := await _damage(connection):
                raise SommelierError(damaged(database.url, " ".join(finding.split())[:100]))
        if with_key:
            await check_key(database, settings.home)


async def _damage(connection: AsyncConnection) -> str | None:
    tables = await connection.run_sync(lambda sync: inspect(sync).get_table_names())
    if not is_sqlite(connection):  # the server raises an error at a row that it cannot read
        for name in metadata.tables.keys() & tables:
            whole_rows = func.count(cast(column(name), Text))
            await connection.execute(select(whole_rows).select_from(table(name)))
        return None
    verdict = (await connection.exec_driver_sql("PRAGMA integrity_check(1)")).scalar()
    if verdict != "ok":
        return str(verdict)
    if orphan := (await connection.exec_driver_sql("PRAGMA foreign_key_check")).first():
        return f"a row of {orphan.table} has lost its row of {orphan.parent}"
    # SQLite has no checksums, but a value that is overwritten seldom decodes.
    for name in metadata.tables.keys() & tables:
        stored = await connection.exec_driver_sql(f"SELECT * FROM {name} LIMIT 0")
        present = set(stored.keys())
        columns = (each for each in metadata.tables[name].c if each.name in present)
        async for _ in (await connection.stream(select(*columns))).partitions(1000):
            pass
    return None
