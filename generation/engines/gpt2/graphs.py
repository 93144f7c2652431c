"""Replays steps as CUDA graphs: launching a step's small kernels takes longer than running them."""

import logging
from collections.abc import Callable, Hashable

import torch

log = logging.getLogger(__name__)

type Step = Callable[[], None]


class CudaCapture:
    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()  # steps never overlap, so they share memory

    def __call__(self, step: Step) -> Step:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        try:
            with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
                step()
        finally:
            torch.cuda.set_stream(stream)  # a failed capture leaves its own in place
        return graph.replay


class Replayer:
    """`capture` records a step without running it, and returns what replays it."""

    def __init__(self, capture: Callable[[Step], Step]) -> None:
        self._capture: Callable[[Step], Step] | None = capture
        self._replays: dict[Hashable, Step] = {}

    def run(self, shape: Hashable, step: Step) -> None:
        if replay := self._replays.get(shape):
            replay()
            return
        step()  # for real, which also does the setting up that a capture may not
        if self._capture:
            try:
                self._replays[shape] = self._capture(step)
            except RuntimeError as error:
                log.warning("Cannot capture a CUDA graph, so GPT-2 runs eagerly: %s", error)
                self._capture = None
