"""The one message that a workspace gets when the bot joins it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable

from bot.chat.messages import Reply, Unreachable
from bot.commands.services import Services
from bot.commands.spec import typed
from bot.ops.logs import describe
from bot.store.workspaces import has_asked_before

log = logging.getLogger(__name__)

WELCOME = Reply(
    "Name any wine, grape or dish after /sommelier, and I'll write a tasting note. "
    "Give it a 👍 or a 👎, so I know what you like.",
    title="Hello, I'm your sommelier",
    footer="A model invents every note, and your votes may train it. For more: /sommelier help",
    family="red",
    buttons=[
        ("Pour a Pinot", typed("pinot positive")),
        ("Guess the wine", typed("blind")),
        ("What goes with steak?", typed("what goes with steak?")),
    ],
)
_SECONDS_OF_JOINING = 60  # in Slack, a first request is what makes the bot join a channel

type Send = Callable[[str, str, Reply], Awaitable[object]]
"""Posts in a workspace's channel."""


class Welcomer:
    def __init__(self, bot: Services, platform: str, send: Send) -> None:
        self._bot, self._platform, self._send = bot, platform, send
        self._claiming = asyncio.Lock()

    async def greet(self, workspace: str, channels: Iterable[str]) -> None:
        """In the first of these where the bot pours, unless the workspace knows it already. It is
        recorded before it is sent, since a lost welcome is better than a second one."""
        allowed = self._bot.access.channels
        channel = next((each for each in channels if not allowed or each in allowed), None)
        try:
            if channel and await self._claim(workspace):
                try:
                    await self._send(workspace, channel, WELCOME)
                except Unreachable:  # it surely did not go out, so the next channel may have it
                    await self._bot.workspaces.change(self._platform, workspace, welcomed=False)
                    raise
        except Exception as error:
            log.warning("Left a welcome out on %s: %s", self._platform, describe(error))

    async def _claim(self, workspace: str) -> bool:
        place, workspaces = (self._platform, workspace), self._bot.workspaces
        async with self._claiming:
            if (await workspaces.get(*place)).settings.welcomed or await has_asked_before(
                self._bot.database, *place, time.time() - _SECONDS_OF_JOINING
            ):
                return False
            await workspaces.change(*place, welcomed=True)
            return True
