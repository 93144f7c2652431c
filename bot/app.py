"""`sommelier run`: puts the bot together, runs every chat in one loop, and winds down."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial

from filelock import FileLock, Timeout

from bot.chat.console import ConsoleChat
from bot.config import CORPUS, Settings
from bot.desk import Desk
from bot.dispatch import Dispatcher
from bot.logs import describe
from bot.messages import Chat
from bot.store.database import Pseudonyms, open_database
from bot.store.models import ActiveModel
from bot.store.queue import Queue
from bot.store.votes import Votes
from bot.worker.client import WorkerClient
from bot.worker.local import local_worker
from generation.errors import SommelierError
from generation.request import Request

log = logging.getLogger(__name__)

_SECONDS_TO_DRAIN = 10
_LONGEST_PAUSE = 300


async def run(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(FileLock(settings.home / "run.lock", blocking=False))
        except Timeout:
            raise SommelierError(f"Sommelier is already running on {settings.home}.") from None
        _stop_on_sigterm()
        database = await stack.enter_async_context(open_database(settings))
        url, token = (
            (settings.worker.url, settings.worker.secret())
            if settings.worker.url
            else await stack.enter_async_context(local_worker(settings))
        )
        worker = WorkerClient(url, token, settings.worker.timeout_seconds)
        stack.push_async_callback(worker.close)

        public = any([settings.slack_bot_token, settings.slack_app_token, settings.discord_token])
        people = Pseudonyms(settings.home)
        queue = Queue(database, people, settings.limits if public else None)
        votes = Votes(database, people)
        dispatcher = Dispatcher(queue, worker)
        desk = Desk(queue, ActiveModel(database, CORPUS), worker, dispatcher)
        console = ConsoleChat(desk, votes, dispatcher.drain)
        chats = list(_platforms(settings, desk, votes)) or [console]
        for chat in chats:
            stack.push_async_callback(chat.close)
        stack.push_async_callback(dispatcher.drain, _SECONDS_TO_DRAIN)

        model = await desk.open()
        log.info("Opening the cellar with model %s.", model)
        tasks = [asyncio.create_task(_attend(chat, dispatcher)) for chat in chats]
        if public:
            tasks.append(asyncio.create_task(_warm_up(worker, model)))
        for task in tasks:
            stack.callback(task.cancel)
        await asyncio.gather(*tasks)


def _platforms(settings: Settings, desk: Desk, votes: Votes) -> Iterator[Chat]:
    """Imported only when used: each library takes a while to load."""
    if settings.slack_bot_token or settings.slack_app_token:
        from bot.chat.slack import SlackChat

        yield SlackChat(settings, desk, votes)
    if settings.discord_token:
        from bot.chat.discord import DiscordChat

        yield DiscordChat(settings, desk, votes)


async def _attend(chat: Chat, dispatcher: Dispatcher) -> None:
    await _keep_trying(chat, partial(dispatcher.attach, chat))
    if chat.name != ConsoleChat.name:
        log.info("Connected to %s.", chat.name.title())
    await _keep_trying(chat, chat.listen)


async def _keep_trying(chat: Chat, attempt: Callable[[], Awaitable[None]]) -> None:
    """A refused token stops the bot. An outage does not, so other platforms carry on."""
    pause = 1
    while True:
        try:
            return await attempt()
        except (SommelierError, BrokenPipeError):
            raise
        except Exception as error:
            log.warning("Trouble with %s, retrying in %d s: %s", chat.name, pause, describe(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


async def _warm_up(worker: WorkerClient, model: str) -> None:
    """Has GPT-2 downloaded and loaded before the first person asks."""
    with suppress(SommelierError):
        await worker.write(model, Request())


def _stop_on_sigterm() -> None:
    """As asyncio does for Ctrl-C: cancel the main task, which unwinds in order."""
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
