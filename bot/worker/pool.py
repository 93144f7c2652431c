"""The one thread that runs models, so that the worker's event loop stays free to answer."""

import queue
import threading
import time
from collections import Counter
from concurrent.futures import Future

from generation.artifacts.folder import ModelStore
from generation.options import Options
from generation.request.results import Result
from generation.request.tasks import Request
from generation.writer.writer import Writer


class WriterPool:
    def __init__(self, model_store: ModelStore, options: Options) -> None:
        self._model_store, self._options = model_store, options
        self._inbox: queue.SimpleQueue[tuple[str, Request, Future[Result]]] = queue.SimpleQueue()
        self._writers: dict[str, Writer] = {}
        self.taken: Counter[str] = Counter()
        """Requests, by model version."""
        self._step_began: float | None = None
        threading.Thread(target=self._serve, name="writers", daemon=True).start()

    @property
    def stalled_seconds(self) -> float:
        """How long the step in hand has taken. Loading may mean a download, and is not one."""
        began = self._step_began
        return time.monotonic() - began if began else 0.0

    def submit(self, version: str, request: Request) -> Future[Result]:
        future: Future[Result] = Future()
        self._inbox.put((version, request, future))
        return future

    def _serve(self) -> None:
        while True:
            busy = [writer for writer in self._writers.values() if writer.busy]
            if not busy or not self._inbox.empty():
                self._admit(*self._inbox.get())
            else:
                self._step_began = time.monotonic()
                for writer in busy:
                    writer.step()
                self._step_began = None

    def _admit(self, version: str, request: Request, future: Future[Result]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            if version not in self._writers:
                # Each holds a copy of GPT-2, so one that has been replaced makes way.
                model = self._model_store.open(version)
                self._writers = {
                    name: writer
                    for name, writer in self._writers.items()
                    if writer.busy or writer.model.manifest.corpus != model.manifest.corpus
                }
                self._writers[version] = Writer(model, self._options)
        except Exception as error:
            future.set_exception(error)
        else:
            self.taken[version] += 1
            self._writers[version].submit(request, future)
