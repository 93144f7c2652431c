"""The addresses that Slack and browsers call: signed events, and installing by OAuth."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.oauth.async_oauth_flow import AsyncOAuthFlow
from slack_bolt.oauth.async_oauth_settings import AsyncOAuthSettings
from slack_sdk.oauth.state_store.sqlalchemy import AsyncSQLAlchemyOAuthStateStore
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.slack.api import SlackApi
from bot.chat.slack.installations import Installations
from bot.chat.slack.manifest import OPTIONAL_SCOPES, SCOPES
from bot.config import Settings
from generation.errors import SommelierError

_SECONDS_TO_INSTALL = 600


async def serve(
    settings: Settings,
    bolt: AsyncApp,
    api: SlackApi,
    installations: Installations,
    database: AsyncEngine,
) -> web.AppRunner | None:
    """None if there is nothing to serve."""
    routes = []
    if settings.slack_signing_secret and not settings.slack_app_token:
        routes.append(web.post("/slack/events", _handler(bolt.async_dispatch)))
    if installations.oauth and settings.slack_client_secret:
        states = AsyncSQLAlchemyOAuthStateStore(
            expiration_seconds=_SECONDS_TO_INSTALL, engine=database
        )
        stores: list[Any] = [states, installations.oauth]
        for store in stores:
            await store.create_tables()
        oauth = AsyncOAuthSettings(
            client_id=settings.slack_client_id,
            client_secret=settings.slack_client_secret.get_secret_value(),
            scopes=[*SCOPES, *OPTIONAL_SCOPES],
            authorization_url=settings.slack.authorization_url,
            installation_store=installations.oauth,
            state_store=states,
        )
        flow = AsyncOAuthFlow(client=api.client, settings=oauth)
        routes.append(web.get(flow.install_path, _handler(flow.handle_installation)))
        routes.append(web.get(flow.redirect_uri_path, _handler(flow.handle_callback)))
    if not routes:
        return None
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        await web.TCPSite(runner, settings.slack.host, settings.slack.port, backlog=1024).start()
    except OSError as error:
        await runner.cleanup()
        raise SommelierError(f"Cannot listen for Slack: {error}. Change slack.port.") from None
    return runner


def _handler(handle: Callable[[AsyncBoltRequest], Awaitable[BoltResponse]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        try:
            translated = await to_bolt_request(request)
        except ValueError, AttributeError, TypeError:  # Bolt parses before it checks signatures
            raise web.HTTPBadRequest from None
        return await to_aiohttp_response(await handle(translated))

    return handler
