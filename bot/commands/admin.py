"""The admins' commands, and the one message that shows a retrain's progress."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import (
    Button,
    Chat,
    Command,
    Destination,
    PostGone,
    Reply,
    Responder,
    Unreachable,
)
from bot.commands import admin_replies
from bot.config import Access
from bot.delivery.dispatch import if_possible, retry
from bot.learning.retraining import Retraining
from bot.store.models import active_models
from bot.store.retrains import Retrain
from bot.store.standings import tallies_of
from bot.worker.client import WorkerClient
from generation.request.feedback import RunState

ADMIN_WORDS = ("retrain", "status", "cancel", "models", "rollback")
_SECONDS_BETWEEN_EDITS = 15
_MODELS_LISTED = 8


class Admin:
    def __init__(
        self, retraining: Retraining, database: AsyncEngine, worker: WorkerClient, access: Access
    ) -> None:
        self._retraining, self._records = retraining, retraining.records
        self._database, self._worker, self._access = database, worker, access
        self._chats: dict[str, Chat] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @staticmethod
    def wording_of(command: Command) -> list[str] | None:
        """None for a command that is not an admin's."""
        if isinstance(command.content, Button):
            return (
                [command.content.action] if command.content.action in ("agree", "decline") else None
            )
        first, *rest = words = command.content.lower().split() or [""]
        return words if first in ADMIN_WORDS and len(rest) <= (first == "rollback") else None

    async def resume(self, chat: Chat) -> Callable[[], None]:
        """Call before the chat connects. Returns what reports on an earlier run's retrains."""
        self._chats[chat.name] = chat
        owed = await self._records.unreported(chat.name)
        return lambda: self._begin(*(self._show(retrain, chat) for retrain in owed))

    async def settled(self) -> None:
        await asyncio.gather(*self._tasks)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def run(self, command: Command, words: list[str], respond: Responder) -> Reply:
        if not (
            command.user in self._access.admins
            or await respond.runs_the_bot(command.workspace in self._access.admin_workspaces)
        ):
            return admin_replies.not_an_admin(command)
        who = f"{command.address.get('asker', '')} ({command.platform} {command.user})".lstrip()
        match words:
            case ["status"]:
                return await self._status()
            case ["cancel"]:
                return await self._cancel(who)
            case ["models"]:
                return await self._models()
            case ["rollback", *version]:
                return await self._rollback(who, next(iter(version), None))
            case ["agree" | "decline" as answer]:
                await self._retraining.slack.answer(answer == "agree")
                await self._records.audit(who, f"{answer}d to train on Slack votes")
            case _ if command.platform == "slack" and await self._retraining.slack.needs_asking():
                return admin_replies.SLACK_QUESTION
        spot = Destination(command.workspace, command.channel, command.address)
        retrain = await self._retraining.start(who, command.platform, spot)
        self._begin(self._show(retrain, self._chats[command.platform]))
        return Reply(retrain.about)

    async def _status(self) -> Reply:
        reply = Reply("There has been no retrain yet.")
        if running := await self._retraining.running():
            reply = admin_replies.progress(*running)
        elif latest := await self._records.latest():
            cut_off = latest._replace(state="failed", reason="it was cut off before it had ended")
            reply = admin_replies.result(cut_off if latest.state == "running" else latest)
        deeds = admin_replies.deeds(await self._records.audit_log(5))
        return replace(reply, body=f"{reply.body}\n\n{deeds}".strip())

    async def _cancel(self, who: str) -> Reply:
        if not (running := await self._retraining.running()):
            return Reply("No retrain is running.")
        await self._worker.cancel_run(running[0].name)
        await self._records.audit(who, "cancelled a retrain")
        return Reply("Cancelling it. The active model stays as it is.")

    async def _models(self) -> Reply:
        active = set((await active_models(self._database)).values())
        tallies = await tallies_of(self._database, None)
        models = await self._worker.models()
        listed = dict.fromkeys([*list(models)[-_MODELS_LISTED:], *sorted(active & set(models))])
        lines = [admin_replies.model_line(name, models[name], active, tallies) for name in listed]
        return Reply(
            "\n\n".join(lines), title="Model versions", footer="A star marks the active one."
        )

    async def _rollback(self, who: str, version: str | None) -> Reply:
        version = await self._retraining.registry.roll_back(version, who)
        self._begin(self._retraining.load(version))
        return Reply(f"{version} is now active.")

    def _begin(self, *works: Coroutine[Any, Any, None]) -> None:
        for task in map(asyncio.create_task, works):
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _show(self, retrain: Retrain, chat: Chat) -> None:
        assert retrain.spot
        spot = TypeAdapter(Destination).validate_python(retrain.spot)
        if not spot.post:
            spot = await _hold_place(chat, spot, admin_replies.progress(retrain, RunState()))
            await self._records.change(retrain.name, spot=asdict(spot))
        edited = time.monotonic()

        async def on_progress(run: RunState) -> None:
            nonlocal edited
            if spot.post and time.monotonic() - edited > _SECONDS_BETWEEN_EDITS:
                await if_possible(chat, chat.deliver(spot, admin_replies.progress(retrain, run)))
                edited = time.monotonic()

        ended = await self._retraining.see_through(retrain, on_progress)

        def report() -> Awaitable[None]:
            return retry(chat, lambda: chat.deliver(spot, admin_replies.result(ended)))

        with suppress(Unreachable, PostGone):  # `status` still has it
            try:
                await report()
            except PostGone:
                spot = await _hold_place(
                    chat, replace(spot, post=None), admin_replies.result(ended)
                )
                await report()
        await self._records.change(retrain.name, spot=None)
        if ended.state == "promoted" and ended.model:
            await self._retraining.load(ended.model)


async def _hold_place(chat: Chat, spot: Destination, reply: Reply) -> Destination:
    """An ordinary message where we may post one, since it outlives the command's token."""
    for place in (replace(spot, address={}), replace(spot, address=spot.address | {"take": 2})):
        with suppress(Unreachable):
            if post := await retry(chat, partial(chat.hold_place, place, reply)):
                return replace(place, post=post)
    return spot
