"""What the two fake platforms share: a server on loopback with one websocket client."""

import itertools

from aiohttp.test_utils import TestServer

from tests.support.home import eventually


class LoopbackServer:
    def __init__(self, app):
        self._server = TestServer(app, host="127.0.0.1")
        self.socket = None
        self.ids = itertools.count(10**17)

    async def __aenter__(self):
        await self._server.start_server()
        self.url = str(self._server.make_url("")).rstrip("/")
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    async def send(self, frame):
        await eventually(lambda: self.socket is not None and not self.socket.closed)
        await self.socket.send_json(frame)
