"""Keyed hashes, which stand for people in the database.

The key is kept outside the database, so that a copy of the database names nobody. The database
keeps the key's fingerprint: under another key, nobody could be forgotten and all could vote again.
"""

import hmac
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import exists, inspect, select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.facts import fact, set_fact
from bot.store.schema import requests
from generation.errors import SommelierError

_KEY_FILE = "people.key"
_PLATFORMS = ("slack", "discord")


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self.fingerprint = self.of("", "fingerprint")

    def of(self, platform: str, user: str) -> str:
        return hmac.digest(self._key, f"{platform}:{user}".encode(), "sha256").hex()[:32]

    def key_for(self, purpose: str) -> bytes:
        """A key of 64 bytes, derived from this one, for encrypting something that is stored."""
        return hmac.digest(self._key, purpose.encode(), "sha512")

    def on_any_platform(self, users: Iterable[str]) -> set[str]:
        """For ids from the settings, which do not say where they are from."""
        return {self.of(platform, user) for user in users for platform in _PLATFORMS}


async def open_pseudonyms(database: AsyncEngine, home: Path) -> Pseudonyms:
    """Makes a key only for a database that has never had one."""
    if not (people := await check_key(database, home)):
        return await new_key(database, home)
    if not await fact(database, "people key"):
        await set_fact(database, "people key", people.fingerprint)
    return people


async def check_key(database: AsyncEngine, home: Path) -> Pseudonyms | None:
    """Changes nothing, and takes a database of any revision. None if it needs no key yet."""
    path = home / _KEY_FILE
    key = path.read_bytes() if path.exists() else b""
    async with database.connect() as connection:
        tables = await connection.run_sync(lambda sync: inspect(sync).get_table_names())
        has_people = "requests" in tables and await connection.scalar(
            select(exists(select(requests.c.id)))
        )
    wanted = await fact(database, "people key") if "facts" in tables else None
    if key and wanted in (None, Pseudonyms(key).fingerprint):
        return Pseudonyms(key)
    if not (wanted or has_people):
        return None
    trouble = "is not the key of this database" if path.exists() else "is missing"
    raise SommelierError(
        f"{path} {trouble}. Put it back from a backup. If it is lost for good, run "
        "`sommelier new-key`, which erases all votes, members' notes, typed words and OAuth tokens."
    )


async def new_key(database: AsyncEngine, home: Path) -> Pseudonyms:
    """The key is whole and on disk before the database comes to depend on it."""
    key, draft = secrets.token_hex(32).encode(), home / f"{_KEY_FILE}.draft"
    draft.touch(mode=0o600)
    with draft.open("wb") as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(home / _KEY_FILE)
    people = Pseudonyms(key)
    await set_fact(database, "people key", people.fingerprint)
    return people
