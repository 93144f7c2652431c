"""Discord's REST API and gateway, as far as the bot uses them."""

import json
from collections import defaultdict

from aiohttp import web

from tests.support.home import eventually
from tests.support.server import LoopbackServer

TOKEN, APPLICATION, BOT_USER, GUILD = "discord-loopback", "900", "901", "500"


def user(number):
    return {"id": str(number), "username": f"user{number}", "discriminator": "0", "avatar": None}


def answer(body, status=200):
    # discord.py parses a body only under exactly this content type, with no charset.
    headers = {"Content-Type": "application/json"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class FakeDiscord(LoopbackServer):
    def __init__(self):
        app = web.Application()
        message = "/api/channels/{channel}/messages/{message}"
        app.router.add_get("/gateway", self._gateway)
        app.router.add_get("/api/users/@me", self._me)
        app.router.add_get("/api/oauth2/applications/@me", self._application)
        app.router.add_put("/api/applications/{id}/commands", self._sync)
        app.router.add_post("/api/interactions/{id}/{token}/callback", self._callback)
        app.router.add_patch("/api/webhooks/{id}/{token}/messages/@original", self._edit_original)
        app.router.add_patch(message, self._edit)
        app.router.add_put(message + "/reactions/{emoji}/@me", self._seed)
        super().__init__(app)
        self.commands = []
        self.callbacks = {}
        self.messages = defaultdict(list)
        self.tokens_expire = False
        self._channel_of, self._original = {}, {}

    @property
    def environment(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "SOMMELIER_DISCORD__API_URL": f"{self.url}/api",
            "SOMMELIER_DISCORD__GATEWAY_URL": self.url.replace("http", "ws") + "/gateway",
        }

    async def command(self, channel, asker=7001, **options):
        """Returns the interaction's first response."""
        number = str(next(self.ids))
        token = f"secret-{number}"
        self._channel_of[token] = channel
        typed = [{"name": name, "type": 3, "value": value} for name, value in options.items()]
        interaction = {
            "id": number,
            "application_id": APPLICATION,
            "type": 2,
            "token": token,
            "version": 1,
            "guild_id": GUILD,
            "channel": {"id": channel, "type": 0, "name": "wine", "position": 0},
            "member": {"user": user(asker), "roles": [], "flags": 0, "permissions": "0"},
            "attachment_size_limit": 10**7,
            "data": {"id": "1", "name": "sommelier", "type": 1, "options": typed},
        }
        await self.dispatch("INTERACTION_CREATE", interaction)
        return await eventually(lambda: self.callbacks.get(token))

    async def react(self, message, emoji, voter, event="ADD", burst=False):
        reaction = {
            "user_id": str(voter),
            "channel_id": message["channel_id"],
            "message_id": message["id"],
            "guild_id": GUILD,
            "emoji": {"id": None, "name": emoji},
            "burst": burst,
            "type": int(burst),
        }
        await self.dispatch(f"MESSAGE_REACTION_{event}", reaction)

    async def review_in(self, channel):
        """The channel's first message, once it has both thumbs."""
        found = await eventually(
            lambda: [m for m in self.messages[channel] if len(m["seeds"]) == 2]
        )
        return found[0]

    async def dispatch(self, event, data):
        await self.send({"op": 0, "t": event, "s": next(self.ids), "d": data})

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40000}})
        async for frame in socket:
            if frame.json()["op"] == 1:
                await socket.send_json({"op": 11})
            elif frame.json()["op"] == 2:
                self.intents = frame.json()["d"]["intents"]
                ready = {
                    "user": user(BOT_USER),
                    "guilds": [],
                    "session_id": "session",
                    "resume_gateway_url": self.environment["SOMMELIER_DISCORD__GATEWAY_URL"],
                    "application": {"id": APPLICATION, "flags": 0},
                }
                await socket.send_json({"op": 0, "t": "READY", "s": 1, "d": ready})
                self.socket = socket
        return socket

    async def _me(self, request):
        if request.headers.get("Authorization") != f"Bot {TOKEN}":
            return answer({"code": 0, "message": "401: Unauthorized"}, 401)
        return answer(user(BOT_USER))

    async def _application(self, _):
        about = {"id": APPLICATION, "name": "Sommelier", "description": "", "icon": None}
        rights = {"bot_public": False, "bot_require_code_grant": False, "verify_key": ""}
        return answer(about | rights | {"owner": user(1)})

    async def _sync(self, request):
        self.commands = await request.json()
        return answer([c | {"id": "1", "application_id": APPLICATION} for c in self.commands])

    async def _callback(self, request):
        token, body = request.match_info["token"], await request.json()
        interaction = {"id": request.match_info["id"], "type": 2}
        if body["type"] == 5:  # deferred: Discord shows a "thinking" message
            self._original[token] = self._new_message(self._channel_of[token])
            interaction["response_message_id"] = self._original[token]["id"]
        self.callbacks[token] = body
        return answer({"interaction": interaction})

    async def _edit_original(self, request):
        if self.tokens_expire:
            return answer({"code": 50027, "message": "Invalid Webhook Token"}, 401)
        return await self._update(self._original[request.match_info["token"]], request)

    async def _edit(self, request):
        return await self._update(self._find(request), request)

    async def _update(self, message, request):
        message.update(await request.json())
        return answer(message)

    async def _seed(self, request):
        message, emoji = self._find(request), request.match_info["emoji"]
        await self.react(message, emoji, BOT_USER)  # Discord tells a bot of its own reactions
        message["seeds"].append(emoji)
        return web.Response(status=204)

    def _new_message(self, channel):
        message = {"id": str(next(self.ids)), "channel_id": channel, "author": user(BOT_USER)}
        self.messages[channel].append(message | {"type": 20, "content": "", "seeds": []})
        return self.messages[channel][-1]

    def _find(self, request):
        messages = self.messages[request.match_info["channel"]]
        return next(m for m in messages if m["id"] == request.match_info["message"])
