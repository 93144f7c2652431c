"""Slack's Web API and Socket Mode, as far as the bot uses them."""

import time
from collections import defaultdict

from aiohttp import web

from tests.support.home import eventually
from tests.support.server import LoopbackServer

BOT_TOKEN, APP_TOKEN, BOT_USER = "xoxb-loopback", "xapp-loopback", "UBOT"


class FakeSlack(LoopbackServer):
    """Channels that start with C are public; the bot cannot see any other."""

    def __init__(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self._socket)
        app.router.add_post("/respond/{command}", self._respond)
        super().__init__(app)
        self.joined = set()
        self.acks = {}
        self.messages = defaultdict(list)
        self.responses = []
        self.trouble = defaultdict(list)
        """For each method, HTTP statuses to answer with before it works."""

    @property
    def environment(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SOMMELIER_SLACK__API_URL": f"{self.url}/api/",
        }

    async def command(self, text, channel, user="UANNE", trigger=None):
        """Returns what the acknowledgement said."""
        payload = {
            "command": "/sommelier",
            "text": text,
            "team_id": "T1",
            "channel_id": channel,
            "user_id": user,
            "trigger_id": trigger or str(next(self.ids)),
            "response_url": f"{self.url}/respond/{next(self.ids)}",
        }
        return await self._envelope("slash_commands", payload)

    async def react(self, message, emoji, user, added=True, at=None):
        event = {
            "type": "reaction_added" if added else "reaction_removed",
            "user": user,
            "reaction": emoji,
            "item": {"type": "message", "channel": message["channel"], "ts": message["ts"]},
            "event_ts": f"{at or time.time():.6f}",
        }
        payload = {"type": "event_callback", "team_id": "T1", "event": event}
        await self._envelope("events_api", payload | {"event_id": f"Ev{next(self.ids)}"})

    async def review_in(self, channel):
        """The channel's first message, once it has both thumbs."""
        found = await eventually(
            lambda: [m for m in self.messages[channel] if len(m["reactions"]) == 2]
        )
        return found[0]

    async def _envelope(self, kind, payload):
        envelope = str(next(self.ids))
        await self.send({"type": kind, "envelope_id": envelope, "payload": payload})
        await eventually(lambda: envelope in self.acks)
        return self.acks[envelope]

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        async for frame in socket:
            self.acks[frame.json()["envelope_id"]] = frame.json().get("payload")
        return socket

    async def _respond(self, request):
        self.responses.append(await request.json())
        return web.Response(text="ok")

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        arguments = {**request.query, **(await (request.json() if is_json else request.post()))}
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if self.trouble[method]:
            status = self.trouble[method].pop()
            return web.json_response({"ok": False}, status=status, headers={"Retry-After": "0"})
        if request.headers.get("Authorization") != f"Bearer {token}":
            result = "invalid_auth"
        else:
            result = getattr(self, "_" + method.replace(".", "_"))(arguments)
        failed = isinstance(result, str)
        return web.json_response(
            {"ok": False, "error": result} if failed else {"ok": True, **result}
        )

    def _auth_test(self, _):
        return {"team_id": "T1", "user_id": BOT_USER, "bot_id": "B1"}

    def _apps_connections_open(self, _):
        return {"url": self.url.replace("http", "ws") + "/socket"}

    def _conversations_join(self, arguments):
        self.joined.add(arguments["channel"])
        return {}

    def _chat_postMessage(self, arguments):
        channel = arguments["channel"]
        if channel not in self.joined:
            return "not_in_channel" if channel.startswith("C") else "channel_not_found"
        message = arguments | {"ts": f"1800000000.{next(self.ids) % 10**6:06}", "reactions": []}
        self.messages[channel].append(message)
        return {"channel": channel, "ts": message["ts"]}

    def _chat_update(self, arguments):
        if not (message := self._find(arguments["channel"], arguments["ts"])):
            return "message_not_found"
        message.update(arguments)
        return {}

    def _reactions_add(self, arguments):
        reactions = self._find(arguments["channel"], arguments["timestamp"])["reactions"]
        if arguments["name"] in reactions:
            return "already_reacted"
        reactions.append(arguments["name"])
        return {}

    def _find(self, channel, ts):
        return next((message for message in self.messages[channel] if message["ts"] == ts), None)
