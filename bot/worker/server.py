"""The worker's HTTP API. It holds no chat data and no queue: a lost call is simply made again."""

import asyncio
import hmac

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from bot.config import Settings
from bot.worker.pool import WriterPool
from generation.errors import SommelierError
from generation.folder import LEXICON
from generation.request import Request


def worker_app(settings: Settings) -> web.Application:
    shelf, token = settings.shelf, settings.worker.secret()
    pool = WriterPool(shelf, settings.writing.options())
    routes = web.RouteTableDef()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(offered, f"Bearer {token}".encode()):
            return _error(401, "The worker refused the token. Check SOMMELIER_WORKER__TOKEN.")
        try:
            return await handler(request)
        except SommelierError as error:
            return _error(422, str(error))

    @routes.get("/health")
    async def health(_: web.Request) -> web.Response:
        return web.json_response({"stalled_seconds": pool.stalled_seconds})

    @routes.get("/house")
    async def house(_: web.Request) -> web.Response:
        return web.json_response({"version": shelf.house.version})

    @routes.get("/models/{version}/lexicon")
    async def lexicon(call: web.Request) -> web.FileResponse:
        return web.FileResponse(shelf.open(call.match_info["version"]).path / LEXICON)

    @routes.post("/models/{version}/reviews")
    async def write(call: web.Request) -> web.Response:
        try:
            request = Request.model_validate_json(await call.read())
        except ValidationError as error:
            return _error(400, f"The worker cannot read the request: {error.errors()[0]['msg']}")
        review = await asyncio.wrap_future(pool.submit(call.match_info["version"], request))
        return web.json_response(text=review.model_dump_json())

    app = web.Application(middlewares=[guard])
    app.add_routes(routes)
    return app


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
