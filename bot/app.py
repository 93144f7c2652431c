"""`sommelier run`: puts the bot together, runs every chat in one loop, and winds down."""

import asyncio
import faulthandler
import logging
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.console import ConsoleChat
from bot.chat.messages import Chat
from bot.commands.admin import Admin
from bot.commands.handlers import Commands
from bot.commands.router import Router
from bot.config import Access, Settings
from bot.delivery.dispatch import Dispatcher
from bot.delivery.readback import ReadBack
from bot.learning.registry import ModelRegistry
from bot.learning.retraining import Retraining
from bot.ops.logs import describe
from bot.ops.monitoring import monitored
from bot.store.database import flush_log, only_bot, open_database
from bot.store.people import Pseudonyms
from bot.store.queue import Queue
from bot.store.votes import Votes
from bot.worker.local import connect_worker
from generation.errors import SommelierError

log = logging.getLogger(__name__)

_SECONDS_TO_DRAIN = 10
_SECONDS_TO_STOP = 45
_SECONDS_BETWEEN_FLUSHES = 60
_LONGEST_PAUSE = 300


class Parts(NamedTuple):
    database: AsyncEngine
    retraining: Retraining
    admin: Admin
    queue: Queue
    votes: Votes
    dispatcher: Dispatcher
    router: Router
    model: str


async def assemble(settings: Settings, stack: AsyncExitStack) -> Parts:
    """Everything but the chats. Limits and access rules are for platforms, not for the console."""
    database = await stack.enter_async_context(open_database(settings))
    worker = await stack.enter_async_context(connect_worker(settings))
    access, people = settings.access if settings.is_public else Access(), Pseudonyms(settings.home)
    queue = Queue(database, people, settings.limits if settings.is_public else None)
    votes = Votes(database, people, access.blocked_users)
    stack.push_async_callback(_settle, votes)
    dispatcher = Dispatcher(queue, votes, worker, settings.worker.requests_at_once)
    commands = Commands(database, people, queue, votes, worker)
    if settings.monitoring.port:
        await stack.enter_async_context(monitored(settings.monitoring, database, worker))
    retraining = Retraining(settings, database, worker, await ModelRegistry.open(database, worker))
    admin = Admin(retraining, database, worker, access)
    stack.callback(admin.close)
    router = Router(commands, admin, queue, dispatcher, access)
    return Parts(
        database, retraining, admin, queue, votes, dispatcher, router, await commands.open()
    )


async def run(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(only_bot(settings))
        _stop_on_sigterm()
        parts = await assemble(settings, stack)
        log.info("Opening the cellar with model %s.", parts.model)
        chats = list(_chats(settings, parts))
        attending, chores = [], [_keep_flushing(parts.database)]
        for chat in chats:
            stack.push_async_callback(chat.close)
            reader = ReadBack(chat, parts.queue, parts.votes)
            chores.append(reader.keep_up())
            attending.append(asyncio.create_task(_attend(chat, parts, reader)))
        if settings.is_public:
            chores.append(parts.retraining.load(parts.model))
        if after_votes := settings.learning.retrain_after_votes:
            chores.append(parts.retraining.on_schedule(after_votes))
        tasks = [*attending, *map(asyncio.create_task, chores)]
        stack.push_async_callback(_cancel_between_queries, tasks, parts.database)
        # Unwound first, so the chats still hear votes and turn commands away while orders finish.
        stack.push_async_callback(parts.dispatcher.drain, _SECONDS_TO_DRAIN)
        stack.callback(parts.router.close)
        # Everything is on disk by then, and a bot that never exits is never restarted.
        stack.callback(faulthandler.dump_traceback_later, _SECONDS_TO_STOP, exit=True)
        ended, _ = await asyncio.wait(attending, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()


def _chats(settings: Settings, parts: Parts) -> Iterator[Chat]:
    """Imported only when used: each library takes a while to load."""
    if settings.uses_slack:
        from bot.chat.slack.chat import SlackChat

        yield SlackChat(settings, parts.router, parts.votes, parts.database)
    if settings.discord_token:
        from bot.chat.discord.chat import DiscordChat

        yield DiscordChat(settings, parts.router, parts.votes)
    if not settings.is_public:
        yield ConsoleChat(parts.router, parts.dispatcher.drain, parts.admin.settled)


async def _attend(chat: Chat, parts: Parts, reader: ReadBack) -> None:
    carry_on = await parts.dispatcher.resume(chat, on_posts_found=reader.soon)
    report_retrains = await parts.admin.resume(chat)
    await _keep_trying(chat, lambda: chat.connect(reader.soon))
    carry_on()
    report_retrains()
    if chat.name != ConsoleChat.name:
        log.info("Connected to %s.", chat.name.title())
    await _keep_trying(chat, chat.listen)


async def _keep_trying(chat: Chat, attempt: Callable[[], Awaitable[None]]) -> None:
    """A refused token stops the bot. An outage does not, so other platforms carry on."""
    pause = 1
    while True:
        try:
            return await attempt()
        except SommelierError, BrokenPipeError:
            raise
        except Exception as error:
            log.warning("Trouble with %s, retrying in %d s: %s", chat.name, pause, describe(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


async def _keep_flushing(database: AsyncEngine) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_FLUSHES)
        with suppress(SQLAlchemyError):
            await flush_log(database)


async def _cancel_between_queries(tasks: list[asyncio.Task[None]], database: AsyncEngine) -> None:
    """Holds the one connection meanwhile: a query that is cut short can leave it half closed."""
    async with AsyncExitStack() as stack:
        with suppress(SQLAlchemyError):
            await stack.enter_async_context(database.connect())
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=_SECONDS_TO_DRAIN)


async def _settle(votes: Votes) -> None:
    with suppress(TimeoutError):  # what is not written now is read back at the next start
        await asyncio.wait_for(votes.settled(), _SECONDS_TO_DRAIN)


def _stop_on_sigterm() -> None:
    """As asyncio does for Ctrl-C: cancel the main task, which unwinds in order."""
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
