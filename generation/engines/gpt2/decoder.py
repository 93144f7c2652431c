"""GPT-2's forward pass over a cache that the caller owns, and the backward pass to that cache.

It can run any slice of the layers, which is what lets steering redo only the top ones.
"""

import math
import mmap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor

from generation.engines.gpt2.block import Block, CacheGradient, Positions, Trace
from generation.engines.gpt2.int8.blocks import Shape
from generation.engines.gpt2.int8.stack import Stack
from generation.engines.gpt2.weights import Weights


class Decoder:
    def __init__(self, weights: Weights) -> None:
        self.device, self.low_precision = weights.device, weights.low_precision
        self.heads: int = weights.config["n_head"]
        self.width: int = weights.config["n_embd"]
        self.embeddings, self.key = weights.embeddings(), weights.key
        self._positions = weights.tensor("wpe.weight")
        names = [f"h.{n}" for n in range(weights.config["n_layer"])]
        with ThreadPoolExecutor(min(4, torch.get_num_threads())) as threads:  # packing uses one
            self.blocks = list(threads.map(partial(Block, weights), names))
        self.final_norm = weights.norm("ln_f")
        shape = Shape(self.heads, self.width // self.heads, weights.config["layer_norm_epsilon"])
        self._stack = Stack.of(self.blocks, shape)

    def new_cache(self, layers: int, rows: int, length: int) -> Tensor:
        """Zeros: [layers, keys and values, rows, heads, length, head width]"""
        shape = (layers, 2, rows, self.heads, length, self.width // self.heads)
        if self.device.type != "cpu":
            return torch.zeros(shape, device=self.device)
        # Fresh pages take no memory until they are written, and most of a cache never is.
        pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
        return torch.frombuffer(pages, dtype=torch.float32).view(shape)

    def embed(self, tokens: Tensor) -> Tensor:
        return torch.embedding(self.embeddings, tokens)

    def place(self, embedded: Tensor, at: Positions) -> Tensor:
        return embedded + torch.embedding(self._positions, at.positions)

    def run(
        self,
        x: Tensor,
        cache: Tensor,
        at: Positions,
        first: int = 0,
        outputs: list[Tensor] | None = None,
    ) -> Tensor:
        """Runs one layer for each in `cache`, from `first` up, storing their keys and values."""
        if self._stack:
            made = self._stack.run(x, cache, at, first, every=outputs is not None).unbind()
            if outputs is not None:
                outputs += made
            return made[-1]
        for block, layer_cache in zip(self.blocks[first:], cache, strict=False):
            x, _ = block(x, layer_cache, at)
            if outputs is not None:
                outputs.append(x)
        return x

    def trace(
        self, x: Tensor, cache: Tensor, at: Positions, first: int = 0
    ) -> tuple[Tensor, list[Trace]]:
        """Like `run`, for one token a row, with what `backward` needs."""
        traces = []
        for layer, layer_cache in enumerate(cache.unbind(), first):
            block = partial(self._stack.trace, layer=layer) if self._stack else self.blocks[layer]
            x, trace = block(x, layer_cache, at)
            traces.append(trace)
        return x, traces

    def read(self, tokens: Tensor) -> list[Tensor]:
        """Every layer's output [rows, length, width] for whole texts, padded on the right."""
        rows, length = tokens.shape
        at = Positions(
            torch.arange(length, device=self.device).expand(rows, -1), length, self.heads
        )
        scratch, outputs = self.new_cache(1, rows, length), list[Tensor]()
        x = self.place(self.embed(tokens), at)
        self.run(x, scratch.expand(len(self.blocks), *scratch.shape[1:]), at, outputs=outputs)
        return outputs

    def backward(
        self, gradient: Tensor, traces: Sequence[Trace], at: Positions, to_input: bool = False
    ) -> tuple[Tensor, list[CacheGradient]]:
        """From the top block's output, for one token a row, down through the traced layers.
        The gradient for their input is carried through only if `to_input`."""
        found: list[CacheGradient] = []
        for block, trace in zip(reversed(self.blocks), reversed(traces), strict=False):
            onward = to_input or trace is not traces[0]
            gradient, for_cache = block.backward(gradient, trace, at, onward)
            found.insert(0, for_cache)
        return gradient, found
