"""Where the app is installed, and with which token: the environment's, or one given by OAuth."""

import asyncio
import hashlib
import logging
import time
from typing import Any, NamedTuple

from slack_bolt.authorization import AuthorizeResult
from slack_bolt.authorization.async_authorize import AsyncAuthorize
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.chat.messages import Unreachable
from bot.chat.slack.api import PLATFORM, SlackApi
from bot.chat.slack.tokens import OAuthStore, TokenCipher
from bot.commands.services import Services
from bot.commands.welcome import Welcomer
from bot.ops.logs import describe
from bot.store.batching import patiently
from bot.store.facts import fact, set_fact
from bot.store.slack_tokens import teams_with_tokens
from bot.store.workspaces import REVOKED
from generation.errors import SommelierError

log = logging.getLogger(__name__)

_INACTIVE = "account_inactive"
_UNINSTALLED = (_INACTIVE, "token_revoked")
_INVALID = "invalid_auth"  # also what every token gets from an address that is not allowed
_IF_UNINSTALLED = "If the app was uninstalled, run: sommelier forget-workspace slack {}"
_ERASED = "The app has been uninstalled, so I have erased that workspace."
_TO_BE_ERASED = (
    "The app has been uninstalled. Unless it is installed again, that workspace is erased at the "
    "first start after {} days. To erase it now, run: sommelier forget-workspace slack {}"
)
_SECONDS_FRESH = 60
_SECONDS_BEFORE_ASKING_AGAIN = 1
_CHECKS_AT_ONCE = 20


class Identity(NamedTuple):
    token: str
    user: str
    valid_at: float
    """A time at which the token was known to work."""


class Installations(AsyncAuthorize):
    """It stands in for Bolt's own authorizer, which calls Slack before every acknowledgement."""

    def __init__(
        self, bot: Services, api: SlackApi, client_id: str | None, welcomer: Welcomer
    ) -> None:
        self._welcomer = welcomer
        self._database, self._api, self._workspaces = bot.database, api, bot.workspaces
        self._known: dict[str, Identity] = {}
        self.cipher = TokenCipher(bot.people)
        self.oauth: OAuthStore | None = None
        if client_id:
            self.oauth = OAuthStore(client_id, bot.database, self.cipher, self._on_saved)
        self.home: str | None = None
        """The workspace that SLACK_BOT_TOKEN belongs to."""
        self._home_identity: Identity | None = None
        self._home_application = ""
        self._changing = asyncio.Lock()

    async def open_home(self, token: str) -> None:
        """Raises SommelierError if Slack refuses the token."""
        application = self._home_application = hashlib.sha256(token.encode()).hexdigest()
        try:
            me = await self._api.check("SLACK_BOT_TOKEN", token)
        except SommelierError as error:
            if not (teams := await self._workspaces.installed_as(PLATFORM, application)):
                raise
            # A token that is only revoked may be one that its operator has reset.
            is_uninstalled = await self._refusal(token) == _INACTIVE
            for team in teams if is_uninstalled else ():
                await self._leave(team)
            then = _IF_UNINSTALLED.format(min(teams))
            if is_uninstalled:
                days = self._workspaces.grace_days
                then = _TO_BE_ERASED.format(days, min(teams)) if days else _ERASED
            raise SommelierError(f"{error} {then}") from None
        self.home, self._home_identity = me["team_id"], Identity(token, me["user_id"], time.time())
        await patiently(
            self._database, lambda: set_fact(self._database, "slack home", me["team_id"])
        )
        await self._workspaces.installed(PLATFORM, application, [me["team_id"]])

    async def identity(self, team: str) -> Identity:
        # With one token there is no choice to make, and in a shared channel teams' ids vary.
        if self._home_identity and (team == self.home or not self.oauth):
            return self._home_identity
        if team not in self._known:
            find = self.oauth and self.oauth.async_find_bot
            if not find or not (bot := await find(enterprise_id=None, team_id=team)):
                raise Unreachable("the app is not installed in that workspace")
            token = self.cipher.decrypt(bot.bot_token)
            self._known[team] = Identity(token, bot.bot_user_id, bot.installed_at)
        return self._known[team]

    async def call(self, team: str, method: str, **arguments: Any) -> AsyncSlackResponse:
        """With this workspace's token."""
        return await self._api.call((await self.identity(team)).token, method, **arguments)

    async def __call__(self, *, team_id: str | None, **_: object) -> AuthorizeResult | None:
        if not (me := await self._identity_if_any(team_id or "")):
            return None
        return AuthorizeResult(
            enterprise_id=None, team_id=team_id, bot_token=me.token, bot_user_id=me.user
        )

    async def on_uninstalled(self, body: dict[str, Any]) -> None:
        if await self._still_holds(body):
            await self._leave(body["team_id"], is_heard=True)

    async def on_tokens_revoked(self, body: dict[str, Any]) -> None:
        """Only the token goes. Revoking is also how a token is reset, with the app still installed,
        and an uninstall sends `app_uninstalled` as well."""
        if not (body["event"]["tokens"].get("bot") and await self._still_holds(body)):
            return
        team = body["team_id"]
        async with self._changing:  # or this could put back the row of one that has just left
            if team in await self._installed():
                await self._workspaces.installed(PLATFORM, REVOKED, [team])
            if self.oauth:
                await self.oauth.async_delete_all(enterprise_id=None, team_id=team)
        self._known.pop(team, None)

    async def check(self) -> None:
        """Finds the workspaces that have uninstalled the app without our hearing of it."""
        if self.oauth:
            async with self._changing:
                with_token = await teams_with_tokens(self._database, self.oauth.client_id)
                others = [team for team in with_token if team != self.home]
                await self._workspaces.installed(PLATFORM, self.oauth.client_id, others)
        identities = {team: await self._identity_if_any(team) for team in await self._installed()}
        places = asyncio.Semaphore(_CHECKS_AT_ONCE)

        async def ask(identity: Identity | None) -> str | None:
            async with places:
                return await self._refusal(identity.token) if identity else _INACTIVE

        refusals = await asyncio.gather(*map(ask, identities.values()))
        unrevoked = await self._installed()
        for (team, identity), refusal in zip(identities.items(), refusals, strict=True):
            if team not in unrevoked:
                continue
            is_gone = refusal in _UNINSTALLED or (refusal == _INVALID and None in refusals)
            is_gone &= team != self.home or refusal != "token_revoked"  # as in `open_home`
            if is_gone and identity == await self._identity_if_any(team):  # not installed anew
                await self._leave(team)
            elif refusal in (_INVALID, *_UNINSTALLED):
                log.warning("Slack refuses our token. %s", _IF_UNINSTALLED.format(team))
        if None in refusals:  # so Slack could be asked
            await set_fact(self._database, "slack checked", str(time.time()))

    async def _installed(self) -> set[str]:
        """The workspaces whose tokens should work."""
        teams = await self._workspaces.installed_as(PLATFORM, self._home_application)
        if self.oauth:
            teams |= await self._workspaces.installed_as(PLATFORM, self.oauth.client_id)
        return teams

    async def _still_holds(self, body: dict[str, Any]) -> bool:
        """Whether an event's news is true now. Slack may repeat it for a day, by when the app may
        have been installed again."""
        if not (identity := await self._identity_if_any(body["team_id"])):
            return True
        if identity.valid_at > body["event_time"] + 1:
            return False
        is_fresh = time.time() - body["event_time"] < _SECONDS_FRESH
        return is_fresh or await self._refusal(identity.token) in (*_UNINSTALLED, _INVALID)

    async def _refusal(self, token: str) -> str | None:
        """None only if the token works. A refusal that could erase a workspace must come twice."""
        if (refusal := await self._try(token)) not in (*_UNINSTALLED, _INVALID):
            return refusal
        await asyncio.sleep(_SECONDS_BEFORE_ASKING_AGAIN)
        return await self._try(token)

    async def _try(self, token: str) -> str | None:
        try:
            await self._api.call(token, "auth_test")
        except Unreachable as error:
            return str(error)
        except Exception as error:
            return describe(error)
        return None

    async def _identity_if_any(self, team: str) -> Identity | None:
        try:
            return await self.identity(team)
        except Unreachable:
            return None

    async def _on_saved(self, team: str, installer: str) -> None:
        self._known.pop(team, None)
        if self.oauth and team != self.home:
            is_new = team not in await self._installed()  # and not back for another scope
            await self._workspaces.installed(PLATFORM, self.oauth.client_id, [team])
            if is_new:
                await self._welcomer.greet(team, [installer])

    async def _leave(self, team: str, is_heard: bool = False) -> None:
        """Unless we heard of it, it may have happened at any time since the last check."""
        checked = None if is_heard else await fact(self._database, "slack checked")
        async with self._changing:
            await self._workspaces.uninstalled(PLATFORM, team, float(checked) if checked else None)
        self._known.pop(team, None)
