"""Where every command arrives: let it in, commit what it orders to the queue, acknowledge it."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from bot.chat.messages import Button, Command, Order, Reply, Responder
from bot.commands import replies
from bot.commands.admin import Admin
from bot.commands.handlers import Commands
from bot.config import Access
from bot.delivery.dispatch import Dispatcher
from bot.ops.logs import describe
from bot.store.queue import Queue
from generation.errors import SommelierError

log = logging.getLogger(__name__)


_SECONDS_TO_COMMIT = 1.0  # both platforms give up on a command after three
_SECONDS_FOR_AN_ADMIN = 2.5
_SLOW = Reply("I am still working on that. Ask for the status in a moment.")
_BUSY = Reply("I can't take that order just now. Try again in a moment.")


class Router:
    def __init__(
        self, commands: Commands, admin: Admin, queue: Queue, dispatcher: Dispatcher, access: Access
    ) -> None:
        self.suggest = commands.suggest
        self._commands, self._queue, self._dispatcher = commands, queue, dispatcher
        self._admin, self._access = admin, access
        self._is_open = True

    def close(self) -> None:
        self._is_open = False

    async def receive(self, command: Command, respond: Responder) -> None:
        if refusal := self._refusal(command):
            await respond.privately(refusal)
        elif isinstance(command.content, Button) and command.content.action == "remove":
            await self._remove(command, command.content, respond)
        elif words := self._admin.wording_of(command):
            doing = asyncio.create_task(_outcome(self._admin.run(command, words, respond)))
            done, _ = await asyncio.wait([doing], timeout=_SECONDS_FOR_AN_ADMIN)
            await respond.privately(doing.result() if done else _SLOW)
            await doing
        else:
            await self._answer(command, respond)

    def _refusal(self, command: Command) -> Reply | None:
        if not self._is_open:
            return _BUSY
        if self._commands.is_always_allowed(command):
            return None
        if command.user in self._access.blocked_users:
            return Reply("Sorry, whoever runs this bot has asked me not to serve you.")
        allowed = self._access.channels
        if allowed and allowed.isdisjoint([command.channel, command.parent_channel]):
            return Reply("Sorry, I don't pour in this channel. Whoever runs me can say where I do.")
        return None

    async def _answer(self, command: Command, respond: Responder) -> None:
        # Not cancelled when late: a commit that is cut short may still land, and be served.
        taking = asyncio.create_task(_outcome(self._commands.run(command)))
        if not (await asyncio.wait([taking], timeout=_SECONDS_TO_COMMIT))[0]:
            try:
                await respond.privately(_BUSY)
            finally:
                too_late = await taking
                for order in [] if isinstance(too_late, Reply) else too_late:
                    await self._queue.finish(order.id, "failed")
        elif isinstance(outcome := taking.result(), Reply):
            await respond.privately(outcome)
        else:
            await self._accept(outcome, respond)

    async def _accept(self, orders: list[Order], respond: Responder) -> None:
        """There are none for a command that was delivered twice."""
        post = None
        try:
            post = await respond.acknowledge(replies.pending(orders[0], 0) if orders[1:] else None)
        except Exception as error:  # it may have got through, so the review is still owed
            log.warning("Cannot acknowledge a command: %s", describe(error))
        if orders:
            self._dispatcher.begin(replace(orders[0], post=post), *orders[1:])

    async def _remove(self, command: Command, button: Button, respond: Responder) -> None:
        if not (
            command.user in self._access.admins
            or await self._queue.asked_by(button.order, command)
            or await respond.is_moderator()
        ):
            await respond.privately(Reply("Only the person who asked, or an admin, can remove it."))
            return
        await respond.remove()
        if await self._queue.served(button.order, command):
            await self._queue.finish(button.order, "removed")


async def _outcome[Outcome](work: Awaitable[Outcome]) -> Outcome | Reply:
    try:
        return await work
    except SommelierError as error:
        return Reply(str(error))
    except SQLAlchemyError as error:
        log.error("Cannot use the database: %s", error.args[0])
        return _BUSY
