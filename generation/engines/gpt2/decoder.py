"""GPT-2's forward pass over a cache that the caller owns, and the backward pass to that cache.

It can run any slice of the layers, which is what lets steering redo only the top ones. The
backward pass is written out because autograd would copy the whole cache several times a token.
"""

import math
import mmap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.weights import Weights


class Positions:
    """Where new tokens [rows, count] go in the cache, and what each may attend to."""

    def __init__(self, positions: Tensor, length: int, heads: int) -> None:
        self.positions, self.length = positions, length
        self.rows = torch.arange(len(positions), device=positions.device)[:, None]
        for_each_head = positions[:, None].expand(-1, heads, -1).flatten(0, 1)[..., None]
        self.ahead = torch.arange(length, device=positions.device) - for_each_head
        self.mask = torch.where(self.ahead > 0, -torch.inf, 0.0)


class CacheGradient(NamedTuple):
    """One token's gradient for a layer's keys and values is, for each head, an outer product."""

    by_position: Tensor
    """[keys and values, rows, heads, length, 1]"""
    by_feature: Tensor
    """[keys and values, rows, heads, 1, head width]"""

    def norm(self) -> Tensor:
        """[rows]"""
        squares = self.by_position.square().sum((3, 4)) * self.by_feature.square().sum((3, 4))
        return squares.sum((0, 2)).sqrt()


class Trace(NamedTuple):
    """What a block's backward pass needs from its forward pass."""

    x: Tensor
    queries: Tensor
    keys: Tensor
    values: Tensor
    attention: Tensor
    attended: Tensor
    widened: Tensor


class Decoder:
    def __init__(self, weights: Weights) -> None:
        self.device, self.low_precision = weights.device, weights.low_precision
        self.heads: int = weights.config["n_head"]
        self.width: int = weights.config["n_embd"]
        self.embeddings = weights.tensor("wte.weight")
        self._positions = weights.tensor("wpe.weight")
        names = [f"h.{n}" for n in range(weights.config["n_layer"])]
        with ThreadPoolExecutor(min(4, torch.get_num_threads())) as threads:  # packing uses one
            self.blocks = list(threads.map(partial(_Block, weights), names))
        self.final_norm = weights.norm("ln_f")

    def new_cache(self, layers: int, rows: int, length: int) -> Tensor:
        """Zeros: [layers, keys and values, rows, heads, length, head width]"""
        shape = (layers, 2, rows, self.heads, length, self.width // self.heads)
        if self.device.type != "cpu":
            return torch.zeros(shape, device=self.device)
        # Fresh pages take no memory until they are written, and most of a cache never is.
        pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
        return torch.frombuffer(pages, dtype=torch.float32).view(shape)

    def place(self, embedded: Tensor, at: Positions) -> Tensor:
        return embedded + self._positions[at.positions]

    def run(
        self,
        x: Tensor,
        cache: Tensor | Sequence[Tensor],
        at: Positions,
        first: int = 0,
        traces: list[Trace] | None = None,
        outputs: list[Tensor] | None = None,
    ) -> Tensor:
        """Runs one layer for each in `cache`, from `first` up, storing their keys and values."""
        for block, layer_cache in zip(self.blocks[first:], cache, strict=False):
            x = block(x, layer_cache, at, traces)
            if outputs is not None:
                outputs.append(x)
        return x

    def read(self, tokens: Tensor) -> list[Tensor]:
        """Every layer's output [rows, length, width] for whole texts, padded on the right."""
        rows, length = tokens.shape
        at = Positions(
            torch.arange(length, device=self.device).expand(rows, -1), length, self.heads
        )
        scratch, outputs = self.new_cache(1, rows, length)[0], list[Tensor]()
        x = self.place(self.embeddings[tokens], at)
        self.run(x, [scratch] * len(self.blocks), at, outputs=outputs)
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


class _Block:
    def __init__(self, weights: Weights, name: str) -> None:
        self._heads: int = weights.config["n_head"]
        self._scale: float = (weights.config["n_embd"] // self._heads) ** -0.5
        # The two differ by less than rounding to int8 does, and tanh is slower on a CPU.
        self._gelu = "none" if weights.low_precision else "tanh"
        self._norm_1 = weights.norm(f"{name}.ln_1")
        self._attention_in = weights.linear(f"{name}.attn.c_attn")
        self._attention_out = weights.linear(f"{name}.attn.c_proj")
        self._norm_2 = weights.norm(f"{name}.ln_2")
        self._widen = weights.linear(f"{name}.mlp.c_fc")
        self._narrow = weights.linear(f"{name}.mlp.c_proj")

    def __call__(
        self, x: Tensor, cache: Tensor, at: Positions, traces: list[Trace] | None
    ) -> Tensor:
        rows, count, _ = x.shape
        projected = self._attention_in(self._norm_1(x)).view(rows, count, 3, self._heads, -1)
        cache[:, at.rows, :, at.positions] = projected[:, :, 1:]
        keys, values = cache.flatten(1, 2).unbind()
        queries = projected[:, :, 0].transpose(1, 2).flatten(0, 1)
        attention = torch.baddbmm(at.mask, queries, keys.mT, alpha=self._scale).softmax(-1)
        mixed = attention.bmm(values)
        if count > 1:
            mixed = mixed.view(rows, self._heads, count, -1).transpose(1, 2)
        attended = self._attention_out(mixed.reshape(x.shape)).add_(x)
        widened = self._widen(self._norm_2(attended))
        if traces is not None:
            traces.append(Trace(x, queries, keys, values, attention, attended, widened))
        return self._narrow(F.gelu(widened, approximate=self._gelu)).add_(attended)

    def backward(
        self, gradient: Tensor, trace: Trace, at: Positions, onward: bool
    ) -> tuple[Tensor, CacheGradient]:
        """The gradients for the block's input (only if `onward`) and for the cached past."""
        for_widened = torch.ops.aten.gelu_backward.default(
            self._narrow.backward(gradient), trace.widened, approximate=self._gelu
        )
        gradient = gradient + self._norm_2.backward(
            self._widen.backward(for_widened), trace.attended
        )
        for_mixed = self._attention_out.backward(gradient).view_as(trace.queries)
        weighted = for_mixed.bmm(trace.values.mT) * trace.attention
        for_scores = (weighted - trace.attention * weighted.sum(-1, keepdim=True)) * self._scale

        by_position = torch.stack([for_scores, trace.attention])
        by_feature = torch.stack([trace.queries, for_mixed])
        newest = by_position * (at.ahead == 0)  # this token's own key and value come from `x`
        shape = (2, len(gradient), self._heads, 1, -1)
        for_cache = CacheGradient((by_position - newest).view(shape).mT, by_feature.view(shape))
        if onward:
            parts = [for_scores.bmm(trace.keys), *(newest.sum(-1, keepdim=True) * by_feature)]
            for_projected = torch.cat([part.view_as(gradient) for part in parts], -1)
            for_normed = self._attention_in.backward(for_projected)
            gradient = gradient + self._norm_1.backward(for_normed, trace.x)
        return gradient, for_cache
