"""One retrain from start to result, for chat, the console, the command line and the schedule."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Destination
from bot.config import Settings
from bot.learning.feedback import Gathered, gather
from bot.learning.registry import CHANGED_MEANWHILE, ModelRegistry
from bot.store.audit import audit
from bot.store.retrains import Retrain, Retrains
from bot.worker.client import WorkerClient
from bot.workspaces.slack_consent import SlackConsent
from generation.errors import SommelierError
from generation.request.feedback import Feedback, RunState
from generation.request.tasks import ReviewRequest
from generation.wine.corpus import DEFAULT_CORPUS

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_COUNTS = 5


class TooFewVotes(SommelierError):
    pass


class Retraining:
    def __init__(
        self,
        settings: Settings,
        database: AsyncEngine,
        worker: WorkerClient,
        registry: ModelRegistry,
    ) -> None:
        self.slack, self.records = SlackConsent(settings, database), Retrains(database)
        self._settings, self._database, self._worker = settings, database, worker
        self.registry, self._starting = registry, asyncio.Lock()

    async def active_model(self) -> str:
        """Only the default corpus's model learns from votes."""
        return (await self.registry.active())[DEFAULT_CORPUS]

    async def running(self) -> tuple[Retrain, RunState] | None:
        latest = await self.records.latest()
        if latest and latest.state == "running":
            state = await self._worker.run_state(latest.name)
            if state.state == "running":
                return latest, state
        return None

    async def start(
        self, who: str, platform: str, destination: Destination | None = None
    ) -> Retrain:
        """Raises SommelierError if one is running, and TooFewVotes."""
        async with self._starting:
            if await self.running():
                raise SommelierError("A retrain is already running. Try status, or cancel.")
            began, parent = time.time(), await self.active_model()
            since = await self.records.learned_until(parent)
            gathered = await gather(self._settings, self._database, since)
            left_out = await self.slack.votes_left_out()
            aside = f" {left_out} Slack votes are left out: see slack.train_on_votes." * bool(
                left_out
            )
            if needed := gathered.shortfall(platform):
                raise TooFewVotes(f"Too few new votes to learn from: I need {needed}.{aside}")
            about, votes = _about(gathered) + aside, await self.records.votes_so_far()
            retrain = Retrain(
                uuid.uuid4().hex,
                began,
                platform,
                parent,
                about,
                votes,
                asdict(destination) if destination else None,
            )
            await self._worker.start_run(
                retrain.name, Feedback(model=parent, reviews=gathered.reviews)
            )
            await self.records.add(retrain)
            await audit(self._database, who, "started a retrain")
            return retrain

    async def see_through(
        self, retrain: Retrain, on_progress: Callable[[RunState], Awaitable[None]]
    ) -> Retrain:
        """Returns it with its result: promoted, rejected, failed or cancelled."""
        if retrain.state != "running":
            return retrain
        try:
            while (run := await self._worker.run_state(retrain.name)).state == "running":
                await on_progress(run)
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        except SommelierError as error:
            run = RunState(state="failed", remark=str(error))
        state, reason = str(run.state), run.remark
        if run.model:
            state = "promoted"
            if not await self.registry.promote(DEFAULT_CORPUS, run.model, retrain.parent, reason):
                state = "rejected"
                reason = f"{CHANGED_MEANWHILE}. To use it anyway: rollback {run.model}"
        await self.records.change(retrain.name, state=state, model=run.model, reason=reason)
        log.info("Retrain %s: %s.", state, reason)
        return retrain._replace(state=state, model=run.model, reason=reason)

    async def load(self, model: str) -> None:
        """So that the next person to ask does not wait for it."""
        with suppress(SommelierError):
            await self._worker.write(model, ReviewRequest())

    async def on_schedule(self, after_votes: int) -> None:
        tried_at = 0
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_COUNTS)
            try:
                latest, votes = await self.records.latest(), await self.records.votes_so_far()
                if votes - max(tried_at, latest.votes if latest else 0) >= after_votes:
                    tried_at = votes
                    retrain = await self.start("the schedule", "schedule")
                    log.info(retrain.about)
                    if model := (await self.see_through(retrain, lambda _: asyncio.sleep(0))).model:
                        await self.load(model)
            except (SommelierError, SQLAlchemyError) as error:
                log.info("No scheduled retrain: %s", error.args[0])


def _about(gathered: Gathered) -> str:
    people = "1 person" if gathered.voters == 1 else f"{gathered.voters} people"
    return (
        f"Learning from {len(gathered.reviews)} reviews, {gathered.liked} of them liked, rated by "
        f"{people}. It takes 5 to 25 minutes on two cores, and longer while reviews are poured."
    )
