"""Discord's REST API and gateway, as far as the bot uses them."""

import json
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import aiohttp
from aiohttp import web

from tests.support.server import LoopbackServer, utf16_length

TOKEN, APPLICATION, BOT_USER, GUILD, OWNER = "discord-loopback", "900", "901", "500", 1
INVITED = 274877992000
MANAGE_GUILD, EPHEMERAL, MODAL = 32, 64, 9
_DIRECT = "4040"
_PRIVATE_KEYS = ("seeds", "thumbs", "texts")


def user(number):
    name = f"user{int(number) % 100}"
    return {"id": str(number), "username": name, "discriminator": "0", "avatar": None}


def answer(body, status=200, **headers):
    # discord.py parses a body only under exactly this content type, with no charset.
    headers["Content-Type"] = "application/json"
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def error(status, code):
    return answer({"code": code, "message": "No"}, status)


def buttons(message):
    return {b["label"]: b for row in message.get("components", []) for b in row["components"]}


def shard_of(server, count):
    return (int(server) >> 22) % count


def server(id, channels, days_ago=0, system=None):
    """As the gateway describes one that the bot joined then. Each channel's id comes with the
    permissions that it denies to everyone."""
    joined = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    return {
        **{"id": id, "name": "Cellar", "owner_id": str(OWNER), "system_channel_id": system},
        "roles": [{"id": id, "name": "@everyone", "permissions": str(INVITED)}],
        "members": [{"user": user(BOT_USER), "roles": [], "flags": 0, "joined_at": joined}],
        "channels": [
            {"id": channel, "type": 0, "name": "wine", "position": position}
            | {"permission_overwrites": [{"id": id, "type": 0, "allow": "0", "deny": str(denied)}]}
            for position, (channel, denied) in enumerate(channels.items())
        ],
    }


def _state(control, answer):
    """What a form's control holds, given this answer or none."""
    state = {"type": control["type"], "custom_id": control["custom_id"]}
    if control["type"] == 4:
        return state | {"value": control.get("value", "") if answer is None else answer}
    if answer is None:
        answer = [option["value"] for option in control.get("options", ()) if option["default"]]
        answer += [picked["id"] for picked in control.get("default_values", ())]
    return state | {"values": [answer] if isinstance(answer, str) else [*map(str, answer)]}


async def _body(request):
    """With any files' bytes under `files`. Their names are under `attachments`."""
    if request.content_type == "application/json":
        return await request.json()
    form = await request.post()
    files = [part.file.read() for name, part in form.items() if name.startswith("files")]
    return json.loads(form["payload_json"]) | {"files": files}


class FakeDiscord(LoopbackServer):
    def __init__(self):
        channel, hook = "/api/channels/{channel}/messages", "/api/webhooks/{id}/{token}"
        message = channel + "/{message}"
        super().__init__(
            [
                web.get("/gateway", self._gateway),
                web.get("/gateway/", self._gateway),
                web.get("/api/gateway/bot", self._recommend),
                web.get("/api/users/@me", self._me),
                web.get("/api/users/@me/guilds", self._guilds),
                web.post("/api/users/@me/channels", self._open_direct),
                web.get("/api/oauth2/applications/@me", self._application),
                web.put("/api/applications/{id}/commands", self._sync),
                web.post("/api/interactions/{id}/{token}/callback", self._callback),
                web.post(hook, self._follow_up),
                web.route("*", hook + "/messages/{message}", self._through_token),
                web.post(channel, self._send),
                web.route("*", message, self._through_bot),
                web.put(message + "/reactions/{emoji}/@me", self._seed),
                web.get(message + "/reactions/{emoji}", self._reactors),
            ]
        )
        self.commands = []
        self.guilds = [GUILD]
        self.announced = []
        """Servers, made by `server`, that the gateway lists and then describes at each sign-in."""
        self.shards = 1
        self.shard_sockets = {}
        """By shard. The first is also `socket`, which everything but `on_shard` uses."""
        self.installs = [0]
        """Where the application may be installed: 0 is a server, and 1 a user's account."""
        self.private = []
        """Follow-ups that only the asker sees."""
        self.endpoint_url = None
        self.hidden = set()
        """Channels that the bot cannot view."""
        self.no_direct_messages = set()
        """Users who have turned them off."""
        self.tokens_expire = False
        self._interactions, self._events = {}, []

    @property
    def environment(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "SOMMELIER_DISCORD__API_URL": f"{self.url}/api",
            "SOMMELIER_DISCORD__GATEWAY_URL": self.url.replace("http", "ws") + "/gateway",
        }

    async def command(self, channel, asker=7001, extra=None, name="sommelier", **options):
        """Returns the interaction's first response."""
        typed = [{"name": name, "type": 3, "value": value} for name, value in options.items()]
        data = {"id": "1", "name": name, "type": 1, "options": typed}
        return await self.interact(2, channel, asker, data, **extra or {})

    async def autocomplete(self, typed):
        options = [{"name": "wine", "type": 3, "value": typed, "focused": True}]
        data = {"id": "1", "name": "sommelier", "type": 1, "options": options}
        return [
            choice["value"]
            for choice in (await self.interact(4, "1", 7001, data))["data"]["choices"]
        ]

    async def press(self, message, label, presser=7001, **extra):
        data = {"custom_id": buttons(message)[label]["custom_id"], "component_type": 2}
        return await self.interact(3, message["channel_id"], presser, data, message, **extra)

    def private_message(self, answer, channel):
        """The message that a private first response made, so that its buttons can be pressed."""
        return self._new_message(channel, answer["data"] | {"flags": EPHEMERAL}, is_public=False)

    async def submit(self, opened, channel, person=7001, /, permissions=0, **answers):
        """Fills in the form that was an interaction's first response. A picker takes a list."""
        assert opened["type"] == MODAL, opened
        controls = {
            c["component"]["custom_id"]: c["component"] for c in opened["data"]["components"]
        }
        assert answers.keys() <= controls.keys()
        filled = [{"type": 18, "component": _state(c, answers.get(n))} for n, c in controls.items()]
        data = {"custom_id": opened["data"]["custom_id"], "components": filled}
        return await self.interact(5, channel, person, data, permissions=permissions)

    def direct(self, person):
        """The messages between the bot and this user."""
        return self.messages[f"{_DIRECT}{person}"]

    async def interact(self, kind, channel, person, data, pressed=None, /, permissions=0, **extra):
        number = str(next(self.ids))
        token = f"secret-{number}"
        self._interactions[token] = {"channel": channel, "pressed": pressed, "kind": kind}
        member = {"user": user(person), "roles": [], "flags": 0, "permissions": str(permissions)}
        interaction = {
            **{"id": number, "application_id": APPLICATION, "type": kind, "token": token},
            **{"version": 1, "guild_id": GUILD, "member": member, "data": data},
            "channel": {"id": channel, "type": 0, "name": "wine", "position": 0},
            "app_permissions": str(2048 if channel in self.hidden else INVITED),
            "authorizing_integration_owners": {"0": extra.get("guild_id", GUILD)},
            "attachment_size_limit": 10**7,
            **({"message": self._public(pressed)} if pressed else {}),
            **extra,
        }
        frame = {"op": 0, "t": "INTERACTION_CREATE", "s": len(self._events) + 1, "d": interaction}
        return await self.first_answer(token, frame)

    async def react(self, message, emoji, voter, event="ADD", burst=False):
        thumbs = message["thumbs"]
        if event in ("REMOVE_ALL", "REMOVE_EMOJI"):
            for held in (users for key, users in thumbs.items() if emoji in ("", key[0])):
                held.clear()
        elif str(voter) != BOT_USER:
            thumbs[emoji, burst].add(voter) if event == "ADD" else thumbs[emoji, burst].discard(
                voter
            )
        if message["channel_id"] not in self.hidden:
            reaction = {
                **{"user_id": str(voter), "channel_id": message["channel_id"], "guild_id": GUILD},
                **{"message_id": message["id"], "burst": burst, "type": int(burst)},
                "emoji": {"id": None, "name": emoji},
            }
            await self.dispatch(f"MESSAGE_REACTION_{event}", reaction)

    async def dispatch(self, event, data):
        """Replayed to a session that resumes, and lost to one that starts afresh."""
        self._events.append({"op": 0, "t": event, "s": len(self._events) + 2, "d": data})
        await self.send_if_connected(self._events[-1])

    @contextmanager
    def on_shard(self, server):
        """Meanwhile, events go down the socket of this server's shard."""
        self.socket = self.shard_sockets[shard_of(server, self.shards)]
        yield
        self.socket = self.shard_sockets[0]

    def votes(self, message):
        up, down = (
            {
                voter
                for key, users in message["thumbs"].items()
                if key[0][0] == thumb
                for voter in users
            }
            for thumb in "👍👎"
        )
        return len(up - down), len(down - up)

    def refusal(self, status, retry_after):
        return answer({"code": 0, "message": "Wait", "retry_after": retry_after}, status, Via="1.1")

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40000}})
        async for frame in socket:
            if frame.type != aiohttp.WSMsgType.TEXT:
                break
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await socket.send_json({"op": 11})
            elif op == 2:
                self.intents = data["intents"]
                shard, count = data["shard"]
                own = [each for each in self.announced if shard_of(each["id"], count) == shard]
                ready = {
                    **{"user": user(BOT_USER), "session_id": "session", "shard": data["shard"]},
                    "guilds": [{"id": each["id"], "unavailable": True} for each in own],
                    "resume_gateway_url": self.environment["SOMMELIER_DISCORD__GATEWAY_URL"],
                    "application": {"id": APPLICATION, "flags": 0},
                }
                self.shard_sockets[shard] = socket
                self.socket = self.shard_sockets[0]
                at = {"op": 0, "s": len(self._events) + 1}
                await socket.send_json(at | {"t": "READY", "d": ready})
                for each in own:
                    described = {"unavailable": False} | each
                    await socket.send_json(at | {"t": "GUILD_CREATE", "d": described})
            elif op == 6:
                sent = data["seq"] - 1
                while sent < len(self._events):
                    await socket.send_json(self._events[sent])
                    sent += 1
                self.socket = socket
                await socket.send_json({"op": 0, "t": "RESUMED", "s": sent + 1, "d": {}})
        return socket

    async def _recommend(self, _):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 1, "max_concurrency": 1}
        address = self.environment["SOMMELIER_DISCORD__GATEWAY_URL"]
        return answer({"url": address, "shards": self.shards, "session_start_limit": limit})

    async def _me(self, request):
        is_ours = request.headers.get("Authorization") == f"Bot {TOKEN}"
        return answer(user(BOT_USER)) if is_ours else error(401, 0)

    async def _open_direct(self, request):
        person = (await request.json())["recipient_id"]
        return answer({"id": f"{_DIRECT}{person}", "type": 1, "recipients": [user(person)]})

    async def _guilds(self, _):
        return answer([{"id": guild, "name": "Cellar"} for guild in self.guilds])

    async def _application(self, _):
        about = {"id": APPLICATION, "name": "Sommelier", "description": "", "icon": None}
        rights = {"bot_public": False, "bot_require_code_grant": False, "verify_key": ""}
        more = {"owner": user(OWNER), "interactions_endpoint_url": self.endpoint_url}
        more["integration_types_config"] = {str(kind): {} for kind in self.installs}
        return answer(about | rights | more)

    async def _sync(self, request):
        self.commands = await request.json()
        self._check_commands(self.commands)
        return answer([c | {"id": "1", "application_id": APPLICATION} for c in self.commands])

    async def _callback(self, request):
        token, body = request.match_info["token"], await _body(request)
        state, interaction = self._interactions[token], {"id": request.match_info["id"], "type": 2}
        if state.get("answered"):
            return error(400, 40060)
        if not self.answer_first(token, body):
            return error(404, 10062)
        if body["type"] != MODAL:
            self._check(body.get("data", {}))
        elif state["kind"] == 5:
            self.complaints.append("a modal in answer to a modal")
        else:
            self._check_modal(body["data"])
        state["answered"] = True
        if body["type"] in (4, 5) and body.get("data", {}).get("flags") != EPHEMERAL:
            state["@original"] = self._new_message(state["channel"], body.get("data", {}))
            interaction["response_message_id"] = state["@original"]["id"]
        elif body["type"] == 6:
            state["@original"] = state["pressed"]
        return answer({"interaction": interaction})

    def _live(self, request):
        state = self._interactions.get(request.match_info["token"], {})
        return state if state.get("answered") and not self.tokens_expire else None

    async def _follow_up(self, request):
        if not (state := self._live(request)):
            return error(401, 50027)
        if (body := await _body(request)).get("flags") == EPHEMERAL:
            self.private.append(self._check(body))
            body = {key: body[key] for key in body.keys() - {"files", "attachments"}}
            return answer(self._public(self._new_message(state["channel"], body, is_public=False)))
        if not state["@original"]["texts"]:  # still "thinking"
            self.complaints.append("a follow-up that would replace the first response")
        message = self._new_message(state["channel"], body)
        state[message["id"]] = message
        return answer(self._public(message))

    async def _through_token(self, request):
        if not (state := self._live(request)):
            return error(401, 50027)
        return await self._handle(state.get(request.match_info["message"]), request)

    async def _send(self, request):
        channel, body = request.match_info["channel"], await request.json()
        if channel in self.hidden:
            return error(403, 50001)
        if channel in {f"{_DIRECT}{person}" for person in self.no_direct_messages}:
            return error(403, 50007)
        same = (m for m in self.messages[channel] if m.get("nonce") == body["nonce"])
        return answer(self._public(next(same, None) or self._new_message(channel, body)))

    async def _through_bot(self, request):
        if request.match_info["channel"] in self.hidden:
            return error(403, 50001)
        return await self._handle(self._find(request), request)

    async def _handle(self, message, request):
        if not message or not any(m is message for m in self.messages[message["channel_id"]]):
            return error(404, 10008)
        if request.method == "DELETE":
            self.messages[message["channel_id"]].remove(message)
            return web.Response(status=204)
        if request.method == "PATCH":
            message.update(self._check(await request.json()))
            message["texts"].append(message["embeds"][0]["description"])
        return answer(self._public(message))

    async def _seed(self, request):
        if request.match_info["channel"] in self.hidden:
            return error(403, 50001)
        if not (message := self._find(request)):
            return error(404, 10008)
        if (emoji := request.match_info["emoji"]) not in message["seeds"]:
            await self.react(message, emoji, BOT_USER)  # Discord tells a bot of its own reactions
            message["seeds"].append(emoji)
        return web.Response(status=204)

    def _holders(self, message, emoji, burst):
        seed = [int(BOT_USER)] * (emoji in message["seeds"] and not burst)
        return sorted([*seed, *message["thumbs"][emoji, burst]])

    async def _reactors(self, request):
        query, emoji = request.query, request.match_info["emoji"]
        holders = self._holders(self._find(request), emoji, query.get("type") == "1")
        later = [holder for holder in holders if holder > int(query.get("after", 0))]
        return answer([user(holder) for holder in later[: min(100, int(query["limit"]))]])

    def _public(self, message):
        reactions = []
        for emoji in {*message["seeds"], *(emoji for emoji, _ in message["thumbs"])}:
            normal, burst = (len(self._holders(message, emoji, b)) for b in (False, True))
            counts = {"count": normal + burst, "count_details": {"normal": normal, "burst": burst}}
            mine = {"me": emoji in message["seeds"], "emoji": {"id": None, "name": emoji}}
            reactions += [counts | mine] * bool(normal + burst)
        shown = {key: value for key, value in message.items() if key not in _PRIVATE_KEYS}
        return shown | {"reactions": reactions}

    def _check(self, body):
        for embed in body.get("embeds") or []:
            texts = {
                256: max(embed.get("title", ""), embed.get("author", {}).get("name", ""), key=len),
                4096: embed.get("description", ""),
                2048: embed.get("footer", {}).get("text", ""),
            }
            texts[6000] = "".join(texts.values())
            if any(utf16_length(text) > limit for limit, text in texts.items()):
                self.complaints.append(embed)
            if body.get("allowed_mentions") != {"parse": []}:
                self.complaints.append(body)
        choices = body.get("choices", [])
        if len(choices) > 25 or any(not 0 < len(choice["name"]) <= 100 for choice in choices):
            self.complaints.append(choices)
        rows = [row["components"] for row in body.get("components") or []]
        ids = [button["custom_id"] for row in rows for button in row if "custom_id" in button]
        if max(map(len, [rows, *rows])) > 5 or len(set(ids)) < len(ids):
            self.complaints.append(body)
        for row in rows:
            for button in row:
                self._check_lengths(button, label=80, custom_id=100)
        return body

    def _check_modal(self, modal):
        self._check_lengths(modal, title=45, custom_id=100, components=5)
        for label in modal["components"]:
            control = label["component"]
            self._check_lengths(label, label=45, description=100)
            self._check_lengths(control, options=25, value=control.get("max_length"))
            for option in control.get("options", ()):
                self._check_lengths(option, label=100, value=100)

    def _check_commands(self, commands):
        """Or their options, which have the same rules."""
        for command in commands:
            self._check_lengths(command, name=32, description=100)
            self._check_commands(command.get("options", ()))

    def _check_lengths(self, part, **limits):
        for key, limit in limits.items():
            size = utf16_length if isinstance(part.get(key), str) else len
            if part.get(key) is not None and not 0 < size(part[key]) <= limit:
                self.complaints.append((key, part))

    def _new_message(self, channel, body, is_public=True):
        message = {"id": str(next(self.ids)), "channel_id": channel, "author": user(BOT_USER)}
        state = {"seeds": [], "thumbs": defaultdict(set), "texts": []}
        state["texts"] += [embed["description"] for embed in body.get("embeds", [])]
        message = {"type": 20} | self._check(body) | {"content": ""} | message | state
        if is_public:
            self.messages[channel].append(message)
        return message

    def _find(self, request):
        messages = self.messages[request.match_info["channel"]]
        return next((m for m in messages if m["id"] == request.match_info["message"]), None)
