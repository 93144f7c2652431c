"""Keeps GPT-2 writing when a GPU runs out of memory: with fewer rows, and at last on the CPU."""

import gc
import logging
from collections import deque
from collections.abc import Callable

import torch

from generation.engines import devices
from generation.engines.gpt2.engine import Gpt2Engine
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Draft, Job
from generation.errors import SommelierError

log = logging.getLogger(__name__)

# More rows than this gain little on a CPU, and each needs about 10 MB.
_ROWS = {"cpu": 32, "mps": 64, "cuda": 256}
# A model this small spends its time starting operations, however many rows they have.
_SMALL_WIDTH, _ROWS_IF_SMALL = 128, 128


def load(loaded: LoadedModel, _name: str) -> ShrinkingEngine:
    return ShrinkingEngine(loaded)


class ShrinkingEngine:
    """Jobs that were under way start again. Each has its own seed, so nothing is lost but time."""

    def __init__(self, loaded: LoadedModel) -> None:
        self._loaded, self._drafts = loaded, loaded.options.drafts
        self.rows = self._most_rows()
        self._engine: Gpt2Engine | None = None
        self._running: list[Job] = []
        self._waiting: deque[Job] = deque()
        self._persist(lambda _: None)

    @property
    def has_room(self) -> bool:
        return not self._waiting and (not self._engine or self._engine.has_room)

    def start(self, job: Job) -> None:
        self._persist(lambda engine: engine.start(job))
        self._running.append(job)

    def step(self) -> dict[Job, list[Draft]]:
        return self._persist(self._step)

    def _step(self, engine: Gpt2Engine) -> dict[Job, list[Draft]]:
        while self._waiting and engine.has_room:
            engine.start(self._waiting[0])
            self._running.append(self._waiting.popleft())
        finished = engine.step()
        for job in finished:
            self._running.remove(job)
        return finished

    def _persist[Result](self, work: Callable[[Gpt2Engine], Result]) -> Result:
        while True:
            try:
                self._engine = self._engine or Gpt2Engine(self._loaded.gpt2, rows=self.rows)
                return work(self._engine)
            except RuntimeError as error:
                if not devices.is_out_of_memory(error):
                    raise
            self._shrink()  # outside the handler, whose traceback holds the old tensors

    def _shrink(self) -> None:
        self._waiting.extendleft(reversed(self._running))
        self._engine, self._running = None, []
        gc.collect()
        torch.cuda.empty_cache()
        if self.rows > self._drafts:
            self.rows = max(self.rows // 2, self._drafts)
            log.warning("Out of GPU memory, so GPT-2 now writes %d drafts at once.", self.rows)
        elif self._loaded.leave_full_device(self._loaded.gpt2.device):
            self.rows = self._most_rows()
        else:
            raise SommelierError("GPT-2 has run out of memory. Free some, or change worker.device.")

    def _most_rows(self) -> int:
        gpt2 = self._loaded.gpt2
        is_small = gpt2.decoder.embeddings.shape[1] <= _SMALL_WIDTH
        usual = max(_ROWS[gpt2.device.type], _ROWS_IF_SMALL * is_small)
        return max(self._loaded.options.rows or usual, self._drafts)
