"""slack_sdk's store of OAuth installs, with each token encrypted, and nobody's id kept."""

from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from slack_sdk.oauth.installation_store import Installation
from slack_sdk.oauth.installation_store.sqlalchemy import AsyncSQLAlchemyInstallationStore
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.people import Pseudonyms

_PREFIX = "aes-siv:"


class TokenCipher:
    """AES-SIV adds the least, and slack_sdk's column holds 200 characters."""

    def __init__(self, people: Pseudonyms) -> None:
        self._cipher = AESSIV(people.key_for("slack tokens"))

    def encrypt(self, token: str) -> str:
        return _PREFIX + b64encode(self._cipher.encrypt(token.encode(), None)).decode()

    def decrypt(self, stored: str) -> str:
        return self._cipher.decrypt(b64decode(stored.removeprefix(_PREFIX)), None).decode()


class OAuthStore(AsyncSQLAlchemyInstallationStore):
    def __init__(
        self,
        client_id: str,
        database: AsyncEngine,
        cipher: TokenCipher,
        on_saved: Callable[[str, str], Awaitable[None]],
    ) -> None:
        """`on_saved` is told the workspace, and who installed the app there."""
        super().__init__(client_id, database)
        self._cipher, self._on_saved = cipher, on_saved

    async def async_save(self, installation: Installation) -> None:
        installation.enterprise_id = None  # a team's id is unique, and all that a request keeps
        installer, installation.user_id = installation.user_id, ""
        installation.bot_token = self._cipher.encrypt(installation.bot_token or "")
        await super().async_save(installation)
        await self._on_saved(installation.team_id or "", installer)
