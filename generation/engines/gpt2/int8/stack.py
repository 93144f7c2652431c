"""Runs the decoder's blocks through the kernel. That reads raw memory, so all is checked here."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from generation.engines.gpt2.block import Block, Positions, Trace
from generation.engines.gpt2.int8.blocks import Shape
from generation.engines.gpt2.int8.compiled import Kernel
from generation.engines.gpt2.linear import Int8
from generation.engines.gpt2.weights import Norm


class Stack:
    def __init__(self, blocks: Sequence[Block], shape: Shape, kernel: Kernel) -> None:
        self._blocks, self._shape, self._function = blocks, shape, kernel.blocks(shape)
        parts = cast(list[list[Int8 | Norm]], [block.parts for block in blocks])
        self._table = torch.tensor([[part.address for part in block] for block in parts])
        self._projected = 3 * shape.width + -3 * shape.width % kernel.target.panel

    @classmethod
    def of(cls, blocks: Sequence[Block], shape: Shape) -> Stack | None:
        """None unless the blocks are in int8, and four times as wide inside, as GPT-2's are."""
        layer = blocks[0].parts.widen
        fits = isinstance(layer, Int8) and layer.outputs == 4 * shape.width
        return cls(blocks, shape, cast(Int8, layer).kernel) if fits else None

    def run(self, x: Tensor, cache: Tensor, at: Positions, first: int, every: bool) -> Tensor:
        """The outputs of `every` layer, or else of the last, as [layers, rows, count, width]."""
        return self._run(x, cache, at, first, every)[0]

    def trace(self, x: Tensor, cache: Tensor, at: Positions, layer: int) -> tuple[Tensor, Trace]:
        """For one token a row, and one layer's cache."""
        out, projected, attention, attended, widened = self._run(x, cache[None], at, layer, False)
        queries = projected[..., : self._shape.width].reshape(-1, 1, self._shape.head_width)
        keys, values = cache.flatten(1, 2).unbind()
        return out[0], Trace(x, queries, keys, values, attention, attended, widened)

    def _run(
        self, x: Tensor, cache: Tensor, at: Positions, first: int, every: bool
    ) -> tuple[Tensor, ...]:
        (heads, head_width, _), width = self._shape, self._shape.width
        layers, (rows, count) = len(cache), at.positions.shape
        x, positions, strides = x.contiguous(), at.positions.contiguous(), cache.stride()
        if not (
            x.shape == (rows, count, width)
            and cache.shape[1:] == (2, rows, heads, at.length, head_width)
            and strides[4:] == (head_width, 1)
            and (x.dtype, cache.dtype, positions.dtype) == (torch.float32,) * 2 + (torch.long,)
            and 0 <= first < first + layers <= len(self._blocks)
            and all(0 <= min(row) <= max(row) < at.length for row in positions.tolist())
        ):
            raise ValueError(f"{x.shape} at {positions} does not fit a cache of {cache.shape}.")
        out = x.new_empty(layers if every else 1, rows, count, width)
        projected = x.new_empty(rows, count, self._projected)
        attention, attended = x.new_empty(rows * heads, 1, at.length), torch.empty_like(x)
        widened, *scratch = x.new_empty(3, rows, count, 4 * width).unbind()
        self._function(
            (
                self._table.data_ptr() + first * self._table.stride(0) * self._table.itemsize,
                *(layers, rows, count, positions.data_ptr(), x.data_ptr()),
                *(out.data_ptr(), x.numel() * every, cache.data_ptr(), *strides[:4], at.length),
                *map(Tensor.data_ptr, (projected, attention, attended, widened, *scratch)),
            )
        )
        return out, projected, attention, attended, widened
