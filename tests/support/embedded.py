"""The bot inside the test's own process, with a stand-in for the worker, so it starts at once."""

import asyncio
import os
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

from bot import app
from bot.chat.messages import Button, Command, Post, Thumbs
from bot.commands.router import Router
from bot.config import load_settings
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.request.feedback import Palate, RunState
from generation.request.resolved import resolve
from generation.request.results import Review, Verdict
from tests.support.home import eventually

LEXICON = ModelFolder(HOUSE).lexicon


class EchoWorker:
    """Its reviews hold what was typed, and their seed. It writes while `is_writing` is set."""

    def __init__(self):
        self.is_writing = asyncio.Event()
        self.is_writing.set()

    async def house_model(self):
        return "house-0"

    async def lexicon(self, model):
        return LEXICON

    async def run_state(self, name):
        return RunState(state="failed", remark="this worker does not train")

    async def fit_palate(self, feedback):
        return Palate(about="this worker fits none")

    async def write(self, model, request):
        await self.is_writing.wait()
        if request.task == "score":
            return Verdict(text="88 points.", tokens=2, points=88, sentiment="neutral")
        resolved = resolve(request, LEXICON)
        return Review(
            **{"text": f"{request.typed_text} ripe, no. {request.seed}.".strip(), "tokens": 3},
            **{"variety": resolved.subject, "sentiment": resolved.sentiment, "resolved": resolved},
            **{"points": resolved.score, "engine": "markov", "model": model, "seed": request.seed},
        )


def settings_for(home, *platforms, **variables):
    for platform in platforms:
        variables = platform.environment | variables
    with patch.dict(os.environ, variables, SOMMELIER_HOME=str(home)):
        return load_settings()


@asynccontextmanager
async def embedded_bot(home, *platforms, registry=None, **variables):
    """Connected to these loopback platforms through the real client libraries."""
    settings = settings_for(home, *platforms, **variables)
    async with AsyncExitStack() as stack:
        bot = await app.assemble(settings, stack, registry, EchoWorker())
        vital = await app.start(settings, bot, stack)
        await eventually(
            lambda: any(task.done() for task in vital) or all(p.connected for p in platforms)
        )
        for task in vital:
            if task.done():
                task.result()
        yield bot


class Room:
    """A chat with no platform behind it, for driving the command layer directly."""

    def __init__(self, bot, platform="slack"):
        self.name, self.workspace = platform, "T1"
        self.bot, self.router = bot, Router(bot)
        self.shown, self.seeded, self.private = {}, [], []
        self.is_admin = False
        self.told = []
        """Direct messages, each with its user."""

    async def say(self, content, user="UANNE", channel="C1", wait=True, answers=None):
        """Returns the private replies. With `answers`, the content is a form's `submit`."""
        before, address = len(self.private), {"asker": user.title()}
        command = Command(
            self.name,
            uuid.uuid4().hex,
            self.workspace,
            channel,
            user,
            content,
            address,
            answers=answers,
        )
        await self.router.receive(command, self)
        if wait:
            await self.bot.dispatcher.drain()
        return [reply.body for reply in self.private[before:]]

    def press(self, reply, label, *who, **how):
        return self.say(Button.read(str(dict(reply.buttons)[label])), *who, **how)

    @property
    def latest(self):
        return next(reversed(self.shown.values()))

    async def hold_place(self, to, reply):
        self.shown[post := Post(to.channel, uuid.uuid4().hex)] = reply
        return post

    async def deliver(self, to, reply):
        self.shown[to.post] = reply

    async def tell(self, workspace, user, reply):
        self.told.append((user, reply))

    async def seed(self, workspace, post):
        self.seeded.append(post)

    async def thumbs(self, workspace, post):
        return Thumbs([])

    async def check_installations(self):
        pass

    async def privately(self, reply):
        self.private.append(reply)

    async def acknowledge(self, first_of_several):
        pass

    async def is_moderator(self):
        return self.is_admin

    async def runs_the_bot(self, is_trusted_workspace):
        return self.is_admin

    async def remove(self):
        pass


@asynccontextmanager
async def room_in(home, registry=None, platform="slack"):
    async with AsyncExitStack() as stack:
        settings = settings_for(home, SLACK_BOT_TOKEN="so that access rules and limits apply")
        room = Room(await app.assemble(settings, stack, registry, EchoWorker()), platform)
        await room.bot.parsers.active_models()
        stack.push_async_callback(room.bot.dispatcher.drain, 0)
        (await room.bot.dispatcher.resume(room, lambda: None))()
        room.bot.rounds.attend(room)
        yield room
