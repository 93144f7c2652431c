"""Whose token to use: the one in the environment, or one that a workspace gave us by OAuth."""

from typing import Any, NamedTuple

from slack_bolt.authorization import AuthorizeResult
from slack_bolt.authorization.async_authorize import AsyncAuthorize
from slack_sdk.oauth.installation_store import Installation
from slack_sdk.oauth.installation_store.sqlalchemy import AsyncSQLAlchemyInstallationStore
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Unreachable
from bot.store.erasure import forget_workspace


class Identity(NamedTuple):
    token: str
    user: str
    installed: float = 0.0


class _Installations(AsyncSQLAlchemyInstallationStore):
    def __init__(self, client_id: str, database: AsyncEngine, known: dict[str, Identity]) -> None:
        super().__init__(client_id, database)
        self._known = known

    async def async_save(self, installation: Installation) -> None:
        installation.enterprise_id = None  # a team's id is unique, and all that a request keeps
        installation.user_id = ""  # nobody's id is stored
        await super().async_save(installation)
        self._known.pop(installation.team_id or "", None)


class Workspaces(AsyncAuthorize):
    """It stands in for Bolt's own authorizer, which calls Slack before every acknowledgement."""

    def __init__(self, database: AsyncEngine, client_id: str | None) -> None:
        self._database = database
        self._known: dict[str, Identity] = {}
        self.installations = _Installations(client_id, database, self._known) if client_id else None
        self.home: str | None = None
        """The workspace that SLACK_BOT_TOKEN belongs to."""
        self._home_identity: Identity | None = None

    def set_home(self, team: str, identity: Identity) -> None:
        self.home, self._home_identity = team, identity

    async def identity(self, team: str) -> Identity:
        # With one token there is no choice to make, and in a shared channel teams' ids vary.
        if self._home_identity and (team == self.home or not self.installations):
            return self._home_identity
        if team not in self._known:
            find = self.installations and self.installations.async_find_bot
            if not find or not (bot := await find(enterprise_id=None, team_id=team)):
                raise Unreachable("the app is not installed in that workspace")
            self._known[team] = Identity(bot.bot_token, bot.bot_user_id, bot.installed_at)
        return self._known[team]

    async def __call__(self, *, team_id: str | None, **_: object) -> AuthorizeResult | None:
        try:
            me = await self.identity(team_id or "")
        except Unreachable:
            return None
        return AuthorizeResult(
            enterprise_id=None, team_id=team_id, bot_token=me.token, bot_user_id=me.user
        )

    async def on_uninstalled(self, body: dict[str, Any]) -> None:
        if await self._drop_token(body):
            await forget_workspace(self._database, "slack", body["team_id"])

    async def on_tokens_revoked(self, body: dict[str, Any]) -> None:
        if body["event"]["tokens"].get("bot"):
            await self._drop_token(body)

    async def _drop_token(self, body: dict[str, Any]) -> bool:
        """Not if the event is a late repeat from before the app was installed again."""
        team = body["team_id"]
        try:
            if (await self.identity(team)).installed > body["event_time"] + 1:
                return False
        except Unreachable:
            pass
        if self.installations:
            await self.installations.async_delete_all(enterprise_id=None, team_id=team)
        self._known.pop(team, None)
        return True
