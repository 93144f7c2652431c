"""What the two fake platforms share: a server on loopback, one websocket client, and bad days."""

import asyncio
import itertools
import random
import time
from collections import defaultdict, deque

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.home import eventually


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


class LoopbackServer:
    def __init__(self, routes):
        app = web.Application(middlewares=[self._misbehave])
        app.add_routes(routes)
        self._server = TestServer(app, host="127.0.0.1")
        self.socket = None
        self.ids = itertools.count(10**17)
        self.messages = defaultdict(list)
        self.calls = []
        self.complaints = []
        """What the bot sent that the platform would have refused as malformed."""
        self.trouble = defaultdict(list)
        """For paths with this ending, HTTP statuses to answer with before they work."""
        self.flakiness = 0.0
        """The share of calls that get a 429 or a 5xx. Some take effect all the same."""
        self.calls_a_second = None
        """A rate limit, for each path."""
        self.acknowledged = {}
        self._recent = defaultdict(deque)
        self._rng = random.Random(0)

    async def __aenter__(self):
        await self._server.start_server()
        self.url = str(self._server.make_url("")).rstrip("/")
        return self

    async def __aexit__(self, *_):
        await self.drop_socket()
        await self._server.close()
        assert not self.complaints, self.complaints

    @property
    def connected(self):
        return self.socket is not None and not self.socket.closed

    async def drop_socket(self):
        if self.connected:
            self._transport.abort()
            self.socket = None

    async def send(self, frame):
        await eventually(lambda: self.connected)
        await self.socket.send_json(frame)

    async def send_if_connected(self, frame):
        try:
            if self.connected:
                await self.socket.send_json(frame)
        except ConnectionError:
            pass

    async def first_answer(self, key, frame):
        self.acknowledged[key] = asyncio.get_running_loop().create_future()
        await self.send(frame)
        return await asyncio.wait_for(self.acknowledged[key], 10)

    def answer_first(self, key, answer):
        """Whether anyone was still waiting for it."""
        waiting = self.acknowledged.get(key)
        if in_time := bool(waiting and not waiting.done()):
            waiting.set_result(answer)
        return in_time

    async def review_in(self, channel, number=0):
        """One of the channel's messages that have both thumbs."""
        seeded = lambda: [m for m in self.messages[channel] if len(m["seeds"]) == 2][number:]  # noqa: E731
        return (await eventually(seeded))[0]

    @web.middleware
    async def _misbehave(self, request, handler):
        if "Upgrade" in request.headers:
            self._transport = transport = request.transport
            try:
                return await handler(request)
            finally:  # a killed client cancels the handler, and leaves its socket looking open
                if self._transport is transport:
                    self.socket = None
        self.calls.append(f"{request.method} {request.path}")
        for ending, statuses in self.trouble.items():
            if statuses and request.path.endswith(ending):
                return self.refusal(statuses.pop(), 0)
        if self.calls_a_second:
            recent = self._recent[request.path]
            while recent and recent[0] < time.monotonic() - 1:
                recent.popleft()
            if len(recent) >= self.calls_a_second:
                return self.refusal(429, 1)
            recent.append(time.monotonic())
        if self._rng.random() < self.flakiness:
            status = self._rng.choice([429, 500, 502, 503])
            if status == 502:
                await handler(request)
            return self.refusal(status, 0)
        return await handler(request)
