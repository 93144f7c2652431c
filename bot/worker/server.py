"""The worker's API on aiohttp."""

from aiohttp import web

from bot.config import Settings
from bot.worker.api import Api


def worker_app(settings: Settings) -> web.Application:
    api = Api(settings)

    async def answer(call: web.Request) -> web.Response:
        authorization = call.headers.get("Authorization", "")
        status, json = await api.answer(call.method, call.path, authorization, call.read)
        return web.json_response(text=json, status=status)

    app = web.Application(client_max_size=2**24)
    app.router.add_route("*", "/{path:.*}", answer)
    return app
