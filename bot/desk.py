"""Where every command arrives: understand it, commit it to the queue, acknowledge it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from bot import replies
from bot.dispatch import Dispatcher
from bot.messages import Command, Order, Reply, Responder
from bot.parsing.parser import Parser
from bot.store.batching import Batched
from bot.store.models import ActiveModel
from bot.store.queue import Queue
from bot.worker.client import WorkerClient
from generation.errors import SommelierError
from generation.text import fold

log = logging.getLogger(__name__)

_SECONDS_TO_COMMIT = 1.0  # both platforms give up on a command after three
_BUSY = Reply("I can't take that order just now. Try again in a moment.")


class Desk:
    def __init__(
        self,
        queue: Queue,
        active: ActiveModel,
        worker: WorkerClient,
        dispatcher: Dispatcher,
    ) -> None:
        self._queue, self._active, self._worker = queue, active, worker
        self._dispatcher = dispatcher
        self._active_parser = Batched(self._look_up_parser)
        self._parsers: dict[str, Parser] = {}

    async def open(self) -> str:
        """Waits for the worker. Returns the active model."""
        await self._active.offer_house(await self._worker.house_model())
        return (await self._active_parser(None))[0]

    async def receive(self, command: Command, respond: Responder) -> None:
        # Not cancelled when late: a commit that is cut short may still land, and be served.
        taking = asyncio.create_task(self._take(command))
        if not (await asyncio.wait([taking], timeout=_SECONDS_TO_COMMIT))[0]:
            try:
                await respond.privately(_BUSY)
            finally:
                if isinstance(too_late := await taking, Order):
                    await self._queue.finish(too_late, "failed")
        elif isinstance(outcome := taking.result(), Reply):
            await respond.privately(outcome)
        elif outcome is None:
            with suppress(Exception):  # Discord rejects a second acknowledgement
                await respond.acknowledge()
        else:
            await self._accept(outcome, respond)

    async def _accept(self, order: Order, respond: Responder) -> None:
        try:
            post = await respond.acknowledge()
        except Exception:
            # The platform has told the asker that the command failed.
            await self._queue.finish(order, "failed")
            raise
        self._dispatcher.begin(replace(order, post=post))

    async def _take(self, command: Command) -> Reply | Order | None:
        """A private reply, a queued order, or None for a command that was delivered twice."""
        try:
            model, parser = await self._active_parser(None)
            match fold(command.text[:100]).split():
                case ["help", "tasters" | "taster"] | ["tasters"]:
                    return replies.tasters(parser.lexicon)
                case ["help", *_]:
                    return replies.HELP
            return await self._queue.add(command, parser.parse(command.text), model)
        except SommelierError as error:
            return Reply(str(error))
        except SQLAlchemyError as error:
            log.error("Cannot queue a request: %s", error.args[0])
            return _BUSY

    async def _look_up_parser(self, askers: list[None]) -> list[tuple[str, Parser]]:
        """Asked for each command, so that a model activated by another process is used at once."""
        model = (await self._active.history())[0]
        if model not in self._parsers:
            self._parsers = {model: Parser(await self._worker.lexicon(model))}
        return [(model, self._parsers[model])] * len(askers)
