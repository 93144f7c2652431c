"""Slack's votes train only with the operator's yes, and only those of their own workspace."""

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Settings
from bot.store.duels import count_picks
from bot.store.facts import fact
from bot.store.palates import void
from bot.store.standings import tallies_of
from bot.workspaces.directory import Workspaces

_SLACK = "slack"


class SlackConsent:
    def __init__(self, settings: Settings, database: AsyncEngine) -> None:
        self._override, self._database = settings.slack.train_on_votes, database
        self._workspaces = Workspaces(database)

    @property
    def may_answer(self) -> bool:
        """False if the settings have decided."""
        return self._override is None

    async def usable_workspace(self) -> str | None:
        home, agreed = await self._standing()
        return home if agreed else None

    async def votes_left_out(self) -> int:
        home, agreed = await self._standing()
        if not home or agreed:
            return 0
        thumbs = sum(t.up + t.down for t in await tallies_of(self._database, (_SLACK, home)))
        return thumbs + await count_picks(self._database, (_SLACK, home))

    async def needs_asking(self) -> bool:
        _, agreed = await self._standing()
        return agreed is None and bool(await self.votes_left_out())

    async def answer(self, agrees: bool) -> None:
        if home := await fact(self._database, "slack home"):
            await self._workspaces.change(_SLACK, home, train_on_votes=agrees)
            await void(self._database, (_SLACK, home))

    async def _standing(self) -> tuple[str | None, bool | None]:
        """The workspace that SLACK_BOT_TOKEN belongs to, and the answer for it, if any."""
        home = await fact(self._database, "slack home")
        if not home or self._override is not None:
            return home, self._override
        return home, (await self._workspaces.get(_SLACK, home)).settings.train_on_votes
