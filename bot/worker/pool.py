"""The one thread that runs models, so that the worker's event loop stays free to answer."""

import gc
import logging
import os
import queue
import threading
import time
from collections import Counter
from concurrent.futures import Future

from generation.artifacts.folder import ModelStore
from generation.errors import DeviceLost
from generation.options import Options
from generation.request.results import Result
from generation.request.tasks import Request
from generation.writer.writer import Writer

log = logging.getLogger(__name__)


class WriterPool:
    def __init__(self, model_store: ModelStore, options: Options) -> None:
        self._model_store, self._options = model_store, options
        self._inbox: queue.SimpleQueue[tuple[str, Request, Future[Result]]] = queue.SimpleQueue()
        self._writers: dict[str, Writer] = {}
        self._latest: dict[str, str] = {}
        """For each corpus, the version that was last asked for."""
        self.taken: Counter[str] = Counter()
        """Requests, by model version."""
        self._logged_runtime: str | None = None
        self._step_began: float | None = None
        threading.Thread(target=self._serve, name="writers", daemon=True).start()

    @property
    def stalled_seconds(self) -> float:
        """How long the step in hand has taken. Loading may mean a download, and is not one."""
        began = self._step_began
        return time.monotonic() - began if began else 0.0

    @property
    def runtime(self) -> str | None:
        """How GPT-2 runs, or why it does not. None until it is first needed."""
        return next(filter(None, [w.runtime for w in reversed([*self._writers.values()])]), None)

    def submit(self, version: str, request: Request) -> Future[Result]:
        future: Future[Result] = Future()
        self._inbox.put((version, request, future))
        return future

    def _serve(self) -> None:
        try:
            while True:
                if self._inbox.empty() and any(writer.busy for writer in self._writers.values()):
                    self._step()
                else:
                    self._admit(*self._inbox.get())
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
        """Each holds a copy of GPT-2, so one that has been replaced goes once it is idle."""
        latest = self._latest.values()
        kept = {v: w for v, w in self._writers.items() if w.busy or v in latest}
        if len(kept) < len(self._writers):
            self._writers = kept
            gc.collect()  # a model's caches refer back to it, so it would linger

    def _note_runtime(self, writer: Writer) -> None:
        if writer.runtime not in (None, self._logged_runtime):
            self._logged_runtime = writer.runtime
            log.info("%s", writer.runtime)
