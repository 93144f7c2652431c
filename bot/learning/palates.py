"""Keeps each workspace's palate up with its votes, and leans its reviews toward it.

A palate lives in the database alone, so memory does not grow with the workspaces. It joins a
request only on the way to the worker, so no stored request holds one.
"""

import asyncio
import random

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Settings
from bot.delivery.jobs import Job
from bot.learning.feedback import gather_in
from bot.store import palates as stored
from bot.store.failures import log_failure
from bot.store.models import active_models, corpus_of
from bot.store.palates import Due
from bot.store.places import Place
from bot.worker.client import WorkerClient
from bot.workspaces.directory import Workspaces
from bot.workspaces.slack_consent import SlackConsent
from generation.artifacts.taste import Taste
from generation.engines.registry import engine_for
from generation.request.feedback import Feedback, Palate
from generation.request.results import Result
from generation.request.tasks import Request, ReviewRequest
from generation.wine.corpus import DEFAULT_CORPUS

LEANED = "palate"
"""The key in a review's `options` that says that it leaned toward a palate."""
FREE_SHARE = 0.1
"""Of reviews, which ignore the palate so that people can still find something else to like."""
_FIRMER_FOR_MARKOV = 3  # it has only its choice of drafts, where a retrain reweights its counts too
_LIKED_NEEDED = 8
_VOTERS_NEEDED = 2
_UNKNOWN = object()
_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_FITS, _SECONDS_AFTER_A_FAILURE = 1.0, 0.2, 5.0


class Palates:
    def __init__(self, settings: Settings, database: AsyncEngine, worker: WorkerClient) -> None:
        self._database, self._worker = database, worker
        self._workspaces, self._slack = Workspaces(database), SlackConsent(settings, database)
        self._last_allowed: object = _UNKNOWN

    async def write(self, job: Job, place: Place) -> Result:
        may_lean = job.votable and _may_lean(job.request)  # a game's notes take no thumbs
        if not (may_lean and (taste := await self._taste_for(job.model, place))):
            return await self._worker.write(job.model, job.request)
        if engine_for(job.request).name == "markov":
            taste = taste.scaled(_FIRMER_FOR_MARKOV)
        result = await self._worker.write(
            job.model, job.request.model_copy(update={"taste": taste})
        )
        return result.model_copy(update={"options": result.options | {LEANED: True}})

    async def _taste_for(self, model: str, place: Place) -> Taste | None:
        palate, _ = await stored.palate_of(self._database, place)
        if not (palate and palate.taste and await self.has_consent(place)):
            return None
        corpus = await corpus_of(self._database, model) or DEFAULT_CORPUS
        return palate.taste if corpus == DEFAULT_CORPUS else None

    async def has_consent(self, place: Place) -> bool:
        return place[0] != "slack" or place[1] == await self._slack.usable_workspace()

    async def keep_up(self) -> None:
        while True:
            try:
                await self.follow_consent()
                pause = _SECONDS_BETWEEN_FITS if await self.fit_next() else _SECONDS_BETWEEN_LOOKS
            except Exception as error:
                log_failure("A palate has to wait.", error, self._database.url)
                pause = _SECONDS_AFTER_A_FAILURE
            await asyncio.sleep(pause)

    async def follow_consent(self) -> None:
        """The settings may have changed since the last run. And after a reinstall, Slack's own
        workspace is known only once the bot has connected."""
        allowed = await self._slack.usable_workspace()
        if self._last_allowed != allowed:
            await stored.recheck(self._database, "slack", allowed)
            self._last_allowed = allowed

    async def fit_next(self) -> bool:
        """The one that has been due longest. False if none is."""
        if not (due := await stored.longest_due(self._database)):
            return False
        try:
            palate = await self._fit(due)
        except Exception:
            await stored.postpone(self._database, due)  # so that it cannot hold up the others
            raise
        await stored.save(self._database, due, palate)
        return True

    async def _fit(self, due: Due) -> Palate | None:
        """Always from all the votes that now stand, so one that was taken back is unlearned."""
        place = due.platform, due.workspace
        is_on = (await self._workspaces.get(*place)).settings.palate
        if not (is_on and await self.has_consent(place)):
            return None
        gathered = await gather_in(self._database, place, due.reset)
        if needs := gathered.shortfall(due.platform, _LIKED_NEEDED, _VOTERS_NEEDED):
            return Palate(about=f"I need {needs}")
        model = (await active_models(self._database))[DEFAULT_CORPUS]
        return await self._worker.fit_palate(Feedback(model=model, reviews=gathered.reviews))


def _may_lean(request: Request) -> bool:
    """Whoever says how a review should read gets that, whatever the workspace likes."""
    return (
        isinstance(request, ReviewRequest)
        and request.engine in ("gpt2", "markov")
        and not (request.keywords or request.avoided or request.dials)
        and not (request.opening or request.author or request.only)
        and random.Random(f"palate {request.seed}").random() >= FREE_SHARE
    )
