"""Slack's Web API, Socket Mode, Events API and OAuth, as far as the bot uses them."""

import json
import time
from collections import Counter, defaultdict
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from tests.support.home import eventually
from tests.support.server import LoopbackServer, utf16_length

BOT_TOKEN, APP_TOKEN, BOT_USER = "xoxb-T1", "xapp-loopback", "UBOT"
SIGNING_SECRET = "signing-secret"
SCOPE_FOR = {
    **dict.fromkeys(["auth.test", "apps.connections.open", "oauth.v2.access"]),
    **dict.fromkeys(["views.open", "views.publish"]),
    **dict.fromkeys(["chat.postMessage", "chat.update"], "chat:write"),
    **dict.fromkeys(["files.getUploadURLExternal", "files.completeUploadExternal"], "files:write"),
    "conversations.join": "channels:join",
    "reactions.add": "reactions:write",
    "reactions.get": "reactions:read",
    "users.info": "users:read",
}
"""From each method's page in Slack's documentation."""
_LIMITS = {"header": 150, "section": 3000}


def _state(element, answer):
    """What a form's control holds, given this answer or none."""
    if element["type"] == "static_select":
        chosen = [option for option in element["options"] if option["value"] == answer]
        return {"selected_option": chosen[0] if answer else element.get("initial_option")}
    kind = element["type"].split("_")[1] if element["type"].startswith("multi") else None
    if answer is None:
        answer = element.get(f"initial_{kind or 'value'}")
    return {f"selected_{kind}": answer or []} if kind else {"value": answer or None}


class FakeSlack(LoopbackServer):
    """Channels that start with C are public, and those with CRO read-only; the bot cannot see any
    other. Users that start with UADMIN are admins. A team's token is `xoxb-` and its id."""

    def __init__(self, port=None):
        """With the bot's `port`, it calls the bot over HTTP instead of through a socket."""
        super().__init__(
            [
                web.route("*", "/api/{method}", self._api),
                web.get("/socket", self._socket),
                web.post("/respond/{key}", self._respond),
                web.post("/upload/{file}", self._upload),
            ]
        )
        self.port = port
        self.oauth_port = port
        self.teams = {"T1"}
        self.refusals = {}
        """By team, the error that its token gets."""
        self.users = {}
        self.scopes = "commands,chat:write,channels:join,reactions:read,reactions:write,users:read"
        self.scopes += ",files:write,channels:read"
        self.files, self._unprocessed = {}, set()
        self.joined = set()
        self.responses = defaultdict(list)
        """By channel, what came through a response_url."""
        self.modals, self.homes = {}, {}
        """By user, the form that is open, and the App Home."""
        self.direct_files = defaultdict(list)
        """By user, the name and bytes of each file sent to them. Their messages are in `direct`."""
        self.has_messages_tab = True
        self._triggers, self._file_names = {}, {}
        self.users_listed = 50
        self._reply_addresses, self._uses = {}, Counter()

    @property
    def environment(self):
        mode = {"SLACK_APP_TOKEN": APP_TOKEN}
        if self.port:
            mode = {"SLACK_SIGNING_SECRET": SIGNING_SECRET, "SOMMELIER_SLACK__PORT": str(self.port)}
        return mode | {"SLACK_BOT_TOKEN": BOT_TOKEN, "SOMMELIER_SLACK__API_URL": f"{self.url}/api/"}

    async def command(self, text, channel, user="UANNE", trigger=None, team="T1"):
        """Returns what the acknowledgement said."""
        payload = {
            "command": "/sommelier",
            "text": text,
            "team_id": team,
            "channel_id": channel,
            "user_id": user,
            "user_name": user[1:3].lower() + "@here",
            "trigger_id": self._trigger(user, trigger),
            "response_url": self._reply_address(channel, team),
        }
        return self._checked(await self._envelope("slash_commands", payload))

    async def press(self, message, label, user="UANNE"):
        (button,) = (b for b in message["blocks"][-1]["elements"] if b["text"]["text"] == label)
        payload = {
            "type": "block_actions",
            "team": {"id": message["team"]},
            "channel": {"id": message["channel"]},
            "user": {"id": user, "username": "presser"},
            "trigger_id": self._trigger(user),
            "response_url": self._reply_address(message["channel"], message["team"], message),
            "container": {"type": "message", "message_ts": message.get("ts", "1800000001.000001")},
            "actions": [button | {"block_id": "b"}],
        }
        payload["container"]["is_ephemeral"] = message.get("response_type") == "ephemeral"
        if message.get("response_type") != "ephemeral":
            payload["message"] = {"text": message["text"], "blocks": message["blocks"]}
        await self._envelope("interactive", payload)

    async def open_home(self, user="UANNE", team="T1"):
        opened = {"type": "app_home_opened", "user": user, "channel": f"D{user}", "tab": "home"}
        await eventually(lambda: self.port or self.connected)
        await self.event(opened, team)
        return await eventually(lambda: self.homes.get(user))

    async def press_in_home(self, label, user="UANNE", team="T1"):
        view = self.homes[user]
        buttons = (e for b in view["blocks"] if b["type"] == "actions" for e in b["elements"])
        payload = {
            **{"type": "block_actions", "team": {"id": team}, "container": {"type": "view"}},
            **{"user": {"id": user, "username": "presser"}, "trigger_id": self._trigger(user)},
            **{"view": view, "actions": [b for b in buttons if b["text"]["text"] == label]},
        }
        await self._envelope("interactive", payload)

    async def invite(self, channel, user=BOT_USER, team="T1"):
        if user == BOT_USER:
            self.joined.add(channel)
        await self.event({"type": "member_joined_channel", "user": user, "channel": channel}, team)

    def direct(self, user):
        """The messages between the bot and this user."""
        return self.messages[f"D{user}"]

    async def submit(self, user="UANNE", **answers):
        """Fills in the user's form, once it is open. A picker takes a list of ids. If the bot
        turns it down, it is in `modals` again."""
        await eventually(lambda: user in self.modals)
        view = self.modals.pop(user)
        inputs = {b["block_id"]: b["element"] for b in view["blocks"] if b["type"] == "input"}
        assert answers.keys() <= inputs.keys()
        values = {name: {name: _state(each, answers.get(name))} for name, each in inputs.items()}
        payload = {
            "type": "view_submission",
            "team": {"id": view["team_id"]},
            "user": {"id": user, "username": "presser"},
            "trigger_id": self._trigger(user),
            "view": view | {"state": {"values": values}},
        }
        if answer := await self._envelope("interactive", payload):
            assert answer["response_action"] == "update"
            self.modals[user] = self._checked_view(answer["view"]) | {"team_id": view["team_id"]}

    def _trigger(self, user, trigger=None):
        self._triggers[trigger := trigger or str(next(self.ids))] = user, time.monotonic()
        return trigger

    async def react(self, message, emoji, user, added=True, at=None):
        """An event with a time of its own is a late repeat, and changes nothing here."""
        if not at:
            holders = message["thumbs"][emoji.replace("thumbsup", "+1")]
            holders.add(user) if added else holders.discard(user)
        event = {
            "type": "reaction_added" if added else "reaction_removed",
            "user": user,
            "reaction": emoji,
            "item": {"type": "message", "channel": message["channel"], "ts": message["ts"]},
            "event_ts": f"{at or time.time():.6f}",
        }
        await self.event(event, message["team"])

    async def event(self, event, team="T1", at=None):
        """Lost if the bot is not connected."""
        payload = {"type": "event_callback", "team_id": team, "event": event}
        payload |= {"event_id": f"Ev{next(self.ids)}", "event_time": int(at or time.time())}
        if self.port:
            await self._envelope("events_api", payload)
        else:
            envelope = {"type": "events_api", "envelope_id": str(next(self.ids))}
            await self.send_if_connected(envelope | {"payload": payload})

    def votes(self, message):
        """Up and down, by the rules: one a person, and none for both."""
        up, down = (
            {
                user
                for name, users in message["thumbs"].items()
                if name[:2] == thumb
                for user in users
            }
            for thumb in ("+1", "-1")
        )
        return len(up - down), len(down - up)

    def refusal(self, status, retry_after):
        body = {"ok": False, "error": "ratelimited"}
        return web.json_response(body, status=status, headers={"Retry-After": str(retry_after)})

    async def post_signed(self, body, content_type, secret=SIGNING_SECRET, age=0):
        stamp = str(int(time.time() - age))
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": stamp,
            "X-Slack-Signature": SignatureVerifier(secret).generate_signature(
                timestamp=stamp, body=body
            ),
        }
        address = f"http://127.0.0.1:{self.port}/slack/events"
        async with aiohttp.request("POST", address, data=body, headers=headers) as response:
            return response.status, await response.text()

    async def _envelope(self, kind, payload):
        if not self.port:
            key = str(next(self.ids))
            return await self.first_answer(
                key, {"type": kind, "envelope_id": key, "payload": payload}
            )
        if kind == "events_api":
            status, text = await self.post_signed(json.dumps(payload), "application/json")
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            status, text = await self.post_signed(
                urlencode(form), "application/x-www-form-urlencoded"
            )
        assert status == 200, text
        return json.loads(text) if text.startswith("{") else text or None

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        async for frame in socket:
            if frame.type == aiohttp.WSMsgType.TEXT:
                self.answer_first(frame.json()["envelope_id"], frame.json().get("payload"))
        return socket

    def _reply_address(self, channel, team, message=None):
        key = str(next(self.ids))
        self._reply_addresses[key] = channel, team, message
        return f"{self.url}/respond/{key}"

    def expire_reply_addresses(self):
        self._reply_addresses.clear()

    async def _respond(self, request):
        key, body = request.match_info["key"], await request.json()
        self._uses[key] += 1
        if key not in self._reply_addresses or self._uses[key] > 5:
            return web.Response(status=404, text="expired_url")
        channel, team, pressed = self._reply_addresses[key]
        if self._unprocessed and "slack_file" in json.dumps(body):
            self._unprocessed.clear()
            return web.Response(status=404, text="invalid_blocks")
        if body.get("delete_original"):
            for shown in (self.messages[channel], self.responses[channel]):
                shown[:] = [message for message in shown if message is not pressed]
        elif pressed and body.get("replace_original", True):
            pressed.update(body)
        else:
            self.responses[channel].append(self._checked(body) | {"channel": channel, "team": team})
        return web.Response(text="ok")

    def _checked(self, message):
        for block in message.get("blocks", ()) if isinstance(message, dict) else ():
            limit = _LIMITS.get(block["type"])
            if limit and not 0 < utf16_length(block["text"]["text"]) <= limit:
                self.complaints.append(block)
            if len(block.get("elements", ())) > 10 or '"mrkdwn"' in json.dumps(block):
                self.complaints.append(block)
            for button in (e for e in block.get("elements", ()) if e["type"] == "button"):
                if not 0 < utf16_length(button["text"]["text"]) <= 75:
                    self.complaints.append(button)
            field = block.get("element", {})
            if len(field.get("initial_value", "")) > field.get("max_length", 3000):
                self.complaints.append(block)
            actions = [
                each["action_id"] for each in block.get("elements", ()) if "action_id" in each
            ]
            if len(message["text"]) > 4000 or len(set(actions)) < len(actions):
                self.complaints.append(message)
        return message

    def _checked_view(self, view):
        self._checked({"text": "", "blocks": view["blocks"]})
        titles = [view[part]["text"] for part in ("title", "submit") if part in view]
        if (
            any(utf16_length(title) > 24 for title in titles)
            or len(view.get("private_metadata", "")) > 3000
        ):
            self.complaints.append(view)
        return view

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        arguments = {**request.query, **(await (request.json() if is_json else request.post()))}
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        arguments["team"] = token.removeprefix("xoxb-")
        if arguments["team"] in self.refusals:
            result = self.refusals[arguments["team"]]
        elif method == "oauth.v2.access" or (
            token == APP_TOKEN
            if method == "apps.connections.open"
            else arguments["team"] in self.teams
        ):
            is_allowed = SCOPE_FOR[method] in (None, *self.scopes.split(","))
            answer = getattr(self, "_" + method.replace(".", "_"))
            result = answer(arguments) if is_allowed else "missing_scope"
        else:
            result = "invalid_auth"
        body = {"ok": False, "error": result} if isinstance(result, str) else {"ok": True, **result}
        return web.json_response(body, headers={"x-oauth-scopes": self.scopes})

    def _oauth_v2_access(self, arguments):
        team = arguments["code"]
        self.teams.add(team)
        return {
            **{"app_id": "A1", "access_token": f"xoxb-{team}", "token_type": "bot"},
            **{"scope": self.scopes, "bot_user_id": BOT_USER, "team": {"id": team, "name": team}},
            **{"enterprise": {"id": "E1"}, "authed_user": {"id": "UINSTALLER"}},
        }

    def _auth_test(self, arguments):
        return {
            "team_id": arguments["team"],
            "team": "Tasting Room",
            "user_id": BOT_USER,
            "bot_id": "B1",
        }

    def _apps_connections_open(self, _):
        return {"url": self.url.replace("http", "ws") + "/socket"}

    def _users_info(self, arguments):
        if arguments["user"] in self.users:
            return {"user": self.users[arguments["user"]]}
        team = "TELSEWHERE" if arguments["user"].endswith("GUEST") else arguments["team"]
        return {"user": {"team_id": team, "is_admin": arguments["user"].startswith("UADMIN")}}

    def _views_open(self, arguments):
        user, given = self._triggers.pop(arguments["trigger_id"], (None, 0))
        if not user or time.monotonic() > given + 3:
            return "expired_trigger_id"
        self.modals[user] = self._checked_view(arguments["view"]) | {"team_id": arguments["team"]}
        return {}

    def _views_publish(self, arguments):
        self.homes[arguments["user_id"]] = self._checked_view(arguments["view"])
        return {}

    def _files_getUploadURLExternal(self, arguments):
        file = f"F{next(self.ids)}"
        self._file_names[file] = arguments["filename"]
        return {"file_id": file, "upload_url": f"{self.url}/upload/{file}"}

    async def _upload(self, request):
        self.files[request.match_info["file"]] = await request.read()
        return web.Response(text="OK")

    def _files_completeUploadExternal(self, arguments):
        files = json.loads(arguments["files"])
        if channel := arguments.get("channel_id"):
            if not channel.startswith("DU"):  # anywhere else, others would see it
                self.complaints.append(arguments)
            sent = [(self._file_names[file["id"]], self.files[file["id"]]) for file in files]
            self.direct_files[channel[1:]] += sent
            return {"files": files}
        self._unprocessed |= {file["id"] for file in files}
        return {"files": files}

    def _conversations_join(self, arguments):
        self.joined.add(arguments["channel"])
        return {}

    def _chat_postMessage(self, arguments):
        channel = arguments["channel"]
        if channel.startswith(("U", "DU")):
            if not self.has_messages_tab:
                return "messages_tab_disabled"
            channel = arguments["channel"] = "D" + channel.removeprefix("D")
        elif channel not in self.joined:
            return "not_in_channel" if channel.startswith("C") else "channel_not_found"
        if channel.startswith("CRO"):
            return "restricted_action_read_only_channel"
        ts = f"1800000000.{next(self.ids) % 10**6:06}"
        state = {"ts": ts, "seeds": [], "thumbs": defaultdict(set), "texts": [arguments["text"]]}
        self.messages[channel].append(self._checked(arguments) | state)
        return {"channel": channel, "ts": ts}

    def _chat_update(self, arguments):
        if not (message := self._find(arguments)):
            return "message_not_found"
        message.update(self._checked(arguments))
        message["texts"].append(arguments["text"])
        return {}

    def _reactions_add(self, arguments):
        if not (message := self._find(arguments)):
            return "message_not_found"
        if arguments["name"] in message["seeds"]:
            return "already_reacted"
        message["seeds"].append(arguments["name"])
        return {}

    def _reactions_get(self, arguments):
        if not (message := self._find(arguments)):
            return "message_not_found"
        if message.get("errors"):
            return message["errors"].pop()
        holders = {
            name: [*[BOT_USER] * (name in message["seeds"]), *sorted(message["thumbs"][name])]
            for name in {*message["seeds"], *message["thumbs"]}
        }
        reactions = [
            {"name": name, "users": users[: self.users_listed], "count": len(users)}
            for name, users in holders.items()
            if users
        ]
        return {"message": {"reactions": reactions} if reactions else {}}

    def _find(self, arguments):
        wanted = arguments.get("ts") or arguments["timestamp"], arguments["team"]
        return next(
            (m for m in self.messages[arguments["channel"]] if (m["ts"], m["team"]) == wanted), None
        )
