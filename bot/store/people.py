"""Keyed hashes, which stand for people in the database."""

import hmac
import secrets
from pathlib import Path


class Pseudonyms:
    """The key is kept beside the database, so that a copy of the database names nobody."""

    def __init__(self, home: Path) -> None:
        path = home / "people.key"
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(32))
        self._key = path.read_bytes()

    def of(self, platform: str, user: str) -> str:
        return hmac.digest(self._key, f"{platform}:{user}".encode(), "sha256").hex()[:32]
