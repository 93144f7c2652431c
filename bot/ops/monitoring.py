"""`/healthz` and Prometheus's `/metrics`, for the bot process."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import Gauge, Histogram
from prometheus_client.aiohttp import make_aiohttp_handler
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Monitoring
from bot.store.failures import explain
from bot.store.models import active_models
from bot.store.queue import depth
from bot.store.standings import tallies_of
from bot.worker.client import WorkerClient

log = logging.getLogger(__name__)

_SECONDS_TO_ANSWER = 5

LATENCY = Histogram(
    "sommelier_request_seconds",
    "From accepting a request to delivering its reply.",
    ["engine", "outcome"],
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300),
)
_QUEUE = Gauge("sommelier_queue_depth", "Requests accepted and not yet answered.")
_VOTES = Gauge("sommelier_votes", "Votes held now.", ["model", "engine", "thumb"])
_MODEL = Gauge("sommelier_active_model", "1 for each active model.", ["corpus", "model"])


@asynccontextmanager
async def monitored(
    settings: Monitoring, database: AsyncEngine, worker: WorkerClient
) -> AsyncIterator[None]:
    async def database_answers() -> bool:
        try:
            return await asyncio.wait_for(asyncio.shield(depth(database)), _SECONDS_TO_ANSWER) >= 0
        except SQLAlchemyError, TimeoutError:
            return False

    async def healthz(_: web.Request) -> web.Response:
        found = await asyncio.gather(database_answers(), worker.is_healthy(_SECONDS_TO_ANSWER))
        parts = dict(zip(("database", "worker"), found, strict=True))
        return web.json_response(parts, status=200 if all(found) else 503)

    async def metrics(call: web.Request) -> web.StreamResponse:
        try:
            _QUEUE.set(await depth(database))
            tallies, models = await tallies_of(database, None), await active_models(database)
        except SQLAlchemyError as error:
            log.error("%s", explain(error, database.url))
            raise web.HTTPServiceUnavailable from None
        _VOTES.clear()
        for tally in tallies:
            _VOTES.labels(tally.model, tally.engine, "up").set(tally.up)
            _VOTES.labels(tally.model, tally.engine, "down").set(tally.down)
        _MODEL.clear()
        for corpus, model in models.items():
            _MODEL.labels(corpus, model).set(1)
        return await make_aiohttp_handler()(call)

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, settings.host, settings.port).start()
        yield
    finally:
        await runner.cleanup()
