"""Where every command arrives: find it, check permission, run it, and answer in time.

Both platforms give up on a command after three seconds. Whatever it asks to be posted is
committed to the queue before it is acknowledged.
"""

import asyncio
import logging
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from bot.chat.messages import Command, Post, Reply, Responder
from bot.commands import limits
from bot.commands.services import Services
from bot.commands.spec import Action, Call, Enqueue, Permission
from bot.delivery.jobs import Delivery
from bot.ops.logs import describe
from bot.store.failures import explain
from bot.workspaces.rules import allows
from generation.errors import SommelierError
from generation.request.parsing.completion import completions

log = logging.getLogger(__name__)

type Outcome = Reply | list[Delivery] | None

_SECONDS_TO_COMMIT = 1.0
_SECONDS_TO_ANSWER = 2.5
_SLOW = Reply("I am still working on that, and will tell you when it is done.")
_BUSY = Reply("I can't take that order just now. Try again in a moment.")


class Router:
    def __init__(self, bot: Services) -> None:
        self.registry, self._bot = bot.registry, bot
        self._is_open = True

    def close(self) -> None:
        self._is_open = False

    def suggest(self, typed: str) -> list[str]:
        """From memory, since there is no time to ask anyone."""
        listed = self.registry.listed(for_admins=False)
        # Before anything is typed, those with a command of their own leave their places to wines.
        names = [c.name for c in listed if c.name and (typed.strip() or c.options is None)]
        lexicon, corpora = self._bot.parsers.last_lexicon, self._bot.parsers.other_corpora
        return completions(typed, lexicon, [*names, *corpora]) if lexicon else []

    async def receive(self, command: Command, respond: Responder) -> None:
        action, argument = self.registry.find(command.content)
        if not action:
            await respond.privately(Reply("That button no longer does anything."))
        elif refusal := self._refusal(action, command):
            await respond.privately(refusal)
        else:
            outcome = await self._in_time(action, Call(command, argument, respond, self._bot))
            if isinstance(outcome, Reply):
                await respond.privately(outcome)
            elif outcome is not None:
                acknowledging = asyncio.create_task(self._acknowledge(outcome, respond))
                self._bot.dispatcher.begin(outcome, acknowledging)
                await acknowledging

    async def _in_time(self, action: Action, call: Call) -> Outcome:
        """A late handler is never cancelled, since a commit that is cut short may still land. Its
        asker gets a word meanwhile, and whatever it then queues is taken back."""
        running = asyncio.create_task(self._run(action, call))
        seconds = _SECONDS_TO_COMMIT if action.refuse_if_slow else _SECONDS_TO_ANSWER
        if (await asyncio.wait([running], timeout=seconds))[0]:
            return running.result()
        try:
            await call.respond.privately(_BUSY if action.refuse_if_slow else _SLOW)
        except Exception as error:
            log.warning("Cannot answer a command: %s", describe(error))
        if isinstance(outcome := await running, list):
            await asyncio.gather(*(self._bot.queue.erase(delivery.id) for delivery in outcome))
            outcome = _BUSY
        return None if action.refuse_if_slow else outcome

    def _refusal(self, action: Action, command: Command) -> Reply | None:
        access = self._bot.access
        if not self._is_open:
            return _BUSY
        if action.permission is Permission.ANYONE:
            return None
        if command.user in access.blocked_users:
            return Reply("Sorry, whoever runs this bot has asked me not to serve you.")
        if not allows(access, command.channel, command.parent_channel):
            return Reply("Sorry, I don't pour in this channel. Whoever runs me can say where I do.")
        return None

    async def _run(self, action: Action, call: Call) -> Outcome:
        try:
            if action.permission is Permission.ADMIN and not await call.is_admin():
                return _not_an_admin(call.command)
            is_for_managers = action.permission is Permission.WORKSPACE_ADMIN
            if is_for_managers and not await call.is_admin(of_workspace=True):
                return Reply("That is for the admins of this workspace or server.")
            if action.permission is Permission.MEMBER:
                await _check_workspace_rules(call)
            outcome = await action.run(call)
            return await self._enqueue(call, outcome) if isinstance(outcome, Enqueue) else outcome
        except SommelierError as error:
            return Reply(str(error))
        except SQLAlchemyError as error:
            log.error("%s", explain(error, self._bot.database.url))
            return _BUSY

    async def _enqueue(self, call: Call, wanted: Enqueue) -> list[Delivery]:
        """Empty for a command that was delivered twice."""
        assert wanted.layout.name in self.registry.layouts, "a command must declare its layouts"
        own_limit = (await self._bot.workspaces.settings(call.place)).per_user_per_minute
        policy = partial(limits.refusal, self._bot.limits, own_limit)
        return await self._bot.queue.add(
            call.command, wanted.posts, wanted.layout.name, wanted.source, policy, wanted.content
        )

    async def _acknowledge(self, deliveries: list[Delivery], respond: Responder) -> Post | None:
        first = None
        if deliveries[1:]:
            first = self.registry.layouts[deliveries[0].layout].pending(deliveries[0], 0)
        try:
            return await respond.acknowledge(first)
        except Exception as error:  # it may have got through, so the review is still owed
            log.warning("Cannot acknowledge a command: %s", describe(error))
            return None


async def _check_workspace_rules(call: Call) -> None:
    """Never for what admins do, so that no setting can keep them from undoing it."""
    command, settings = call.command, await call.bot.workspaces.settings(call.place)
    if command.user in settings.blocked_users:
        raise SommelierError("Sorry, an admin here has asked me not to serve you.")
    if not allows(settings, command.channel, command.parent_channel):
        raise SommelierError(
            "Sorry, I don't pour in this channel. An admin here can say where I do."
        )


def _not_an_admin(command: Command) -> Reply:
    return Reply(
        "That is for this bot's admins, since one model serves everyone. To make you one, whoever "
        f'runs it can add "{command.user}" to access.admins in bot.toml, or "{command.workspace}" '
        "to access.admin_workspaces for all the admins here."
    )
