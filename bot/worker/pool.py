"""The threads that run models, so that the worker's event loop stays free to answer."""

import gc
import logging
import os
import queue
import threading
import time
from collections import Counter
from concurrent.futures import Future

from generation.artifacts.folder import ModelStore
from generation.engines.registry import needs_torch
from generation.errors import DeviceLost
from generation.options import Options
from generation.request.results import Result
from generation.request.tasks import Request
from generation.writer.writer import Writer

log = logging.getLogger(__name__)


class WriterPool:
    """What needs no torch has a thread of its own, so it never waits while GPT-2 loads."""

    def __init__(self, model_store: ModelStore, options: Options) -> None:
        self._networks = _WriterThread("networks", model_store, options)
        self._tables = _WriterThread("tables", model_store, options)

    @property
    def stalled_seconds(self) -> float:
        """How long the step in hand has taken. Loading may mean a download, and is not one."""
        return max(self._networks.stalled_seconds, self._tables.stalled_seconds)

    @property
    def taken(self) -> Counter[str]:
        """Requests, by model version."""
        return self._networks.taken.copy() + self._tables.taken.copy()

    @property
    def runtime(self) -> str | None:
        """How GPT-2 runs, or why it does not. None until it is first needed."""
        return writer.runtime if (writer := self._networks.newest_to_need_gpt2) else None

    @property
    def gpt2_failure(self) -> str | None:
        return writer.gpt2_failure if (writer := self._networks.newest_to_need_gpt2) else None

    def submit(self, version: str, request: Request) -> Future[Result]:
        future: Future[Result] = Future()
        thread = self._networks if needs_torch(request) else self._tables
        thread.inbox.put((version, request, future))
        return future


class _WriterThread:
    def __init__(self, name: str, model_store: ModelStore, options: Options) -> None:
        self._model_store, self._options = model_store, options
        self.inbox: queue.SimpleQueue[tuple[str, Request, Future[Result]]] = queue.SimpleQueue()
        self._writers: dict[str, Writer] = {}
        self._latest: dict[str, str] = {}
        """For each corpus, the version that was last asked for."""
        self.taken: Counter[str] = Counter()
        self._logged_runtime: str | None = None
        self._step_began: float | None = None
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    @property
    def stalled_seconds(self) -> float:
        began = self._step_began
        return time.monotonic() - began if began else 0.0

    @property
    def newest_to_need_gpt2(self) -> Writer | None:
        return next((w for w in reversed([*self._writers.values()]) if w.runtime), None)

    def _serve(self) -> None:
        try:
            while True:
                if self.inbox.empty() and any(writer.busy for writer in self._writers.values()):
                    self._step()
                else:
                    self._admit(*self.inbox.get())
                self._drop_replaced()
        except DeviceLost as error:
            # Calls in hand are cut off, so the bot makes them again to the next worker.
            log.critical("%s The worker is exiting, to be started again.", error)
            os._exit(1)

    def _step(self) -> None:
        self._step_began = time.monotonic()
        for writer in self._writers.values():
            if writer.busy:
                writer.step()
                self._note_runtime(writer)
        self._step_began = None

    def _admit(self, version: str, request: Request, future: Future[Result]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            writer = self._writers.get(version)
            writer = writer or Writer(self._model_store.open(version), self._options)
            self._latest[writer.model.manifest.corpus] = version
        except Exception as error:
            future.set_exception(error)
        else:
            self._writers[version] = writer
            self._drop_replaced()  # before this one loads its GPT-2
            self.taken[version] += 1
            writer.submit(request, future)
            self._note_runtime(writer)

    def _drop_replaced(self) -> None:
        """Each may hold a copy of GPT-2, so one that has been replaced goes once it is idle."""
        latest = self._latest.values()
        kept = {v: w for v, w in self._writers.items() if w.busy or v in latest}
        if len(kept) < len(self._writers):
            self._writers = kept
            gc.collect()  # a failed request's traceback refers to its writer, in a cycle

    def _note_runtime(self, writer: Writer) -> None:
        if writer.runtime not in (None, self._logged_runtime):
            self._logged_runtime = writer.runtime
            log.info("%s", writer.runtime)
