"""Shares the worker fairly: workspaces take turns, however many requests each has waiting."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager


class FairSemaphore:
    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._lines: dict[Hashable, deque[asyncio.Future[None]]] = {}

    def place(self, workspace: Hashable) -> int:
        """Where a request would stand if it came now: 0 if it need not wait."""
        if self._free:
            return 0
        rounds, place, is_ahead = len(self._lines.get(workspace, ())), 1, True
        for name, line in self._lines.items():
            is_ahead &= name != workspace
            place += min(len(line), rounds + is_ahead)
        return place

    @asynccontextmanager
    async def acquire(self, workspace: Hashable) -> AsyncIterator[None]:
        called = asyncio.get_running_loop().create_future()
        self._lines.setdefault(workspace, deque()).append(called)
        self._call_next()
        try:
            await called
            yield
        finally:
            self._free += not called.cancelled()
            self._call_next()

    def _call_next(self) -> None:
        while self._free and self._lines:
            workspace = next(iter(self._lines))
            line = self._lines.pop(workspace)
            if not (called := line.popleft()).cancelled():
                self._free -= 1
                called.set_result(None)
            if line:
                self._lines[workspace] = line
