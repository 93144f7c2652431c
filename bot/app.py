"""`sommelier run`: puts the bot together, runs every chat in one loop, and winds down."""

import asyncio
import faulthandler
import logging
import signal
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.console import ConsoleChat
from bot.chat.messages import Chat
from bot.commands.parsers import Parsers
from bot.commands.registry import Registry
from bot.commands.retrain_progress import RetrainProgress
from bot.commands.router import Router
from bot.commands.scheduled_posts import prepare
from bot.commands.services import Services
from bot.config import Access, Settings
from bot.delivery.dispatch import Dispatcher
from bot.delivery.readback import ReadBack
from bot.delivery.retrying import keep_trying
from bot.games.host import RoundHost
from bot.learning.palates import Palates
from bot.learning.registry import ModelRegistry
from bot.learning.retraining import Retraining
from bot.ops.monitoring import monitored
from bot.schedules.scheduler import Scheduler
from bot.store.batching import Batched
from bot.store.database import flush_log, open_database
from bot.store.duels import record_picks
from bot.store.failures import logged
from bot.store.ownership import keep_owning
from bot.store.people import open_pseudonyms
from bot.store.queue import Queue
from bot.store.votes import Votes, set_blocked
from bot.worker.client import WorkerClient
from bot.worker.local import connect_worker
from bot.workspaces.blocking import sync_all_blocked
from bot.workspaces.directory import Workspaces
from generation.dials.store import DialStore
from generation.errors import SommelierError

log = logging.getLogger(__name__)

_SECONDS_TO_DRAIN = 10
_SECONDS_TO_STOP = 45
_SECONDS_BETWEEN_FLUSHES = 60


async def assemble(
    settings: Settings,
    stack: AsyncExitStack,
    registry: Registry | None = None,
    worker: WorkerClient | None = None,
) -> Services:
    """Everything but the chats. Limits and access rules are for platforms, not for the console."""
    database = await stack.enter_async_context(open_database(settings, as_bot=True))
    people = await open_pseudonyms(database, settings.home)
    access, registry = settings.access if settings.is_public else Access(), registry or Registry()
    if settings.is_public:
        await set_blocked(database, people.on_any_platform(access.blocked_users))
    await sync_all_blocked(database, people)
    worker = worker or await stack.enter_async_context(connect_worker(settings))
    if settings.monitoring.port:
        await stack.enter_async_context(monitored(settings.monitoring, database, worker))
    queue, votes = Queue(database, people), Votes(database, people, access.blocked_users)
    stack.push_async_callback(_settle, votes)
    at_once = settings.worker.requests_at_once
    palates = Palates(settings, database, worker)
    dispatcher = Dispatcher(queue, votes, palates.write, registry.layouts, at_once)
    rounds = RoundHost(database, people)
    dispatcher.on_delivered.append(rounds.notice)
    retraining = Retraining(settings, database, worker, await ModelRegistry.open(database, worker))
    retrain_progress = RetrainProgress(retraining)
    stack.callback(retrain_progress.close)

    def withdraw_all_in(platform: str, workspace: str) -> None:
        dispatcher.withdraw(lambda owed: (owed.platform, owed.workspace) == (platform, workspace))

    return Services(
        registry=registry,
        access=access,
        limits=settings.limits if settings.is_public else None,
        database=database,
        people=people,
        queue=queue,
        votes=votes,
        workspaces=Workspaces(database, withdraw_all_in, settings.privacy.grace_days),
        worker=worker,
        parsers=Parsers(database, worker, DialStore(settings.home)),
        dispatcher=dispatcher,
        rounds=rounds,
        picks=Batched(partial(record_picks, database, people)),
        palates=palates,
        retraining=retraining,
        retrain_progress=retrain_progress,
    )


async def run(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        _stop_on_sigterm()
        vital = await start(settings, await assemble(settings, stack), stack)
        # Everything is on disk by then, and a bot that never exits is never restarted.
        stack.callback(faulthandler.dump_traceback_later, _SECONDS_TO_STOP, exit=True)
        ended, _ = await asyncio.wait(vital, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()


async def start(
    settings: Settings, bot: Services, stack: AsyncExitStack
) -> list[asyncio.Task[None]]:
    """Runs the chats and the chores until the stack unwinds. Returns the tasks that the bot cannot
    go on without."""
    router, model = Router(bot), await bot.parsers.default_model()
    log.info("Opening the cellar with model %s.", model)
    await bot.workspaces.erase_overdue()  # first, since a refused token ends the run
    chats = list(_chats(settings, router, bot))
    vital, chores = [asyncio.create_task(keep_owning(bot.database))], [_keep_flushing(bot.database)]
    chores += [bot.palates.keep_up(), bot.rounds.keep_up(), bot.workspaces.keep_erasing()]
    schedulers = []
    for chat in chats:
        stack.push_async_callback(chat.close)
        reader = ReadBack(chat, bot.database, bot.votes)
        at_once = settings.worker.requests_at_once
        scheduler = Scheduler(chat, bot.database, bot.dispatcher, partial(prepare, bot), at_once)
        schedulers.append(scheduler)
        chores += [reader.keep_up(), scheduler.keep_up()]
        vital.append(asyncio.create_task(_attend(chat, bot, reader, scheduler)))
    if settings.is_public:
        chores.append(bot.retraining.load(model))
    if after_votes := settings.learning.retrain_after_votes:
        chores.append(bot.retraining.on_schedule(after_votes))
    tasks = [*vital, *map(asyncio.create_task, chores)]
    stack.push_async_callback(_cancel_between_queries, tasks, bot.database)
    # Unwound first, so the chats still hear votes and turn commands away while posts finish.
    stack.push_async_callback(bot.dispatcher.drain, _SECONDS_TO_DRAIN)
    stack.callback(router.close)
    for scheduler in schedulers:
        stack.callback(scheduler.close)
    return vital


def _chats(settings: Settings, router: Router, bot: Services) -> Iterator[Chat]:
    """Imported only when used: each library takes a while to load."""
    if settings.uses_slack:
        from bot.chat.slack.chat import SlackChat

        yield SlackChat(settings, router, bot)
    if settings.discord_token:
        from bot.chat.discord.chat import DiscordChat

        yield DiscordChat(settings, router, bot)
    if not settings.is_public:
        yield ConsoleChat(router, bot)


async def _attend(chat: Chat, bot: Services, reader: ReadBack, scheduler: Scheduler) -> None:
    carry_on = await bot.dispatcher.resume(chat, on_posts_found=reader.soon)
    report_retrains = await bot.retrain_progress.resume(chat)
    await keep_trying(chat, lambda: chat.connect(reader.soon))
    carry_on()
    bot.rounds.attend(chat)
    report_retrains()
    scheduler.begin()
    if chat.name != ConsoleChat.name:
        log.info("Connected to %s.", chat.name.title())
    await keep_trying(chat, chat.listen)


async def _keep_flushing(database: AsyncEngine) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_FLUSHES)
        with logged(database.url):
            await flush_log(database)


async def _cancel_between_queries(tasks: list[asyncio.Task[None]], database: AsyncEngine) -> None:
    """Holds the one connection meanwhile: a query that is cut short can leave it half closed."""
    async with AsyncExitStack() as stack:
        with suppress(SQLAlchemyError, SommelierError):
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
