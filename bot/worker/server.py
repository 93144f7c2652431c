"""The worker's HTTP API. It holds no chat data and no queue: a lost call is simply made again."""

import asyncio
import hmac

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from bot.config import Settings
from bot.worker.pool import WriterPool
from bot.worker.runs import Runs
from generation.errors import SommelierError
from generation.folder import LEXICON
from generation.lesson import Lesson
from generation.request import Request


def worker_app(settings: Settings) -> web.Application:
    shelf, token = settings.shelf, settings.worker.secret()
    pool = WriterPool(shelf, settings.writing.options())
    runs, routes = Runs(settings), web.RouteTableDef()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(offered, f"Bearer {token}".encode()):
            return _error(401, "The worker refused the token. Check SOMMELIER_WORKER__TOKEN.")
        try:
            return await handler(request)
        except SommelierError as error:
            return _error(422, str(error))
        except ValidationError as error:
            return _error(400, f"The worker cannot read the request: {error.errors()[0]['msg']}")

    @routes.get("/health")
    async def health(_: web.Request) -> web.Response:
        return web.json_response({"stalled_seconds": pool.stalled_seconds})

    @routes.get("/house")
    async def house(_: web.Request) -> web.Response:
        return web.json_response({"version": shelf.house.version})

    @routes.get("/models")
    async def models(_: web.Request) -> web.Response:
        return web.json_response(
            {m.version: m.manifest.model_dump(mode="json") for m in shelf.all()}
        )

    @routes.put("/runs/{name}")
    async def start_run(call: web.Request) -> web.Response:
        runs.start(call.match_info["name"], Lesson.model_validate_json(await call.read()))
        return web.json_response({})

    @routes.get("/runs/{name}")
    async def run_state(call: web.Request) -> web.Response:
        return web.json_response(text=runs.state(call.match_info["name"]).model_dump_json())

    @routes.delete("/runs/{name}")
    async def cancel_run(call: web.Request) -> web.Response:
        runs.cancel(call.match_info["name"])
        return web.json_response({})

    @routes.get("/models/{version}/lexicon")
    async def lexicon(call: web.Request) -> web.FileResponse:
        return web.FileResponse(shelf.open(call.match_info["version"]).path / LEXICON)

    @routes.post("/models/{version}/reviews")
    async def write(call: web.Request) -> web.Response:
        request = Request.model_validate_json(await call.read())
        review = await asyncio.wrap_future(pool.submit(call.match_info["version"], request))
        return web.json_response(text=review.model_dump_json())

    app = web.Application(middlewares=[guard], client_max_size=2**24)
    app.add_routes(routes)
    return app


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
