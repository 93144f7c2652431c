"""One of GPT-2's blocks: its forward pass, and the backward pass to its cache.

The backward pass is written out because autograd would copy the whole cache several times a token.
"""

from functools import cached_property
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.linear import Linear
from generation.engines.gpt2.weights import Norm, Weights


class Positions:
    """Where new tokens [rows, count] go in the cache, and what each may attend to."""

    def __init__(self, positions: Tensor, length: int, heads: int) -> None:
        self.positions, self.length, self._heads = positions, length, heads

    @cached_property
    def rows(self) -> Tensor:
        return torch.arange(len(self.positions), device=self.positions.device)[:, None]

    @cached_property
    def ahead(self) -> Tensor:
        """[rows and heads, count, length]: how far each place is past the token's own."""
        for_each_head = self.positions[:, None].expand(-1, self._heads, -1).flatten(0, 1)
        return torch.arange(self.length, device=self.positions.device) - for_each_head[..., None]

    @cached_property
    def mask(self) -> Tensor:
        return torch.where(self.ahead > 0, -torch.inf, 0.0)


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


class Parts(NamedTuple):
    norm_1: Norm
    attention_in: Linear
    attention_out: Linear
    norm_2: Norm
    widen: Linear
    narrow: Linear


class Block:
    def __init__(self, weights: Weights, name: str) -> None:
        self._heads: int = weights.config["n_head"]
        self._scale: float = (weights.config["n_embd"] // self._heads) ** -0.5
        # The two differ by less than rounding to int8 does, and tanh is slower on a CPU.
        self._gelu = "none" if weights.low_precision else "tanh"
        self.parts = Parts(
            weights.norm(f"{name}.ln_1"),
            weights.linear(f"{name}.attn.c_attn"),
            weights.linear(f"{name}.attn.c_proj"),
            weights.norm(f"{name}.ln_2"),
            weights.linear(f"{name}.mlp.c_fc"),
            weights.linear(f"{name}.mlp.c_proj"),
        )

    def __call__(self, x: Tensor, cache: Tensor, at: Positions) -> tuple[Tensor, Trace]:
        parts, (rows, count, _) = self.parts, x.shape
        projected = parts.attention_in(parts.norm_1(x)).view(rows, count, 3, self._heads, -1)
        cache[:, at.rows, :, at.positions] = projected[:, :, 1:]
        keys, values = cache.flatten(1, 2).unbind()
        queries = projected[:, :, 0].transpose(1, 2).flatten(0, 1)
        attention = torch.baddbmm(at.mask, queries, keys.mT, alpha=self._scale).softmax(-1)
        mixed = attention.bmm(values)
        if count > 1:
            mixed = mixed.view(rows, self._heads, count, -1).transpose(1, 2)
        attended = parts.attention_out(mixed.reshape(x.shape)).add_(x)
        widened = parts.widen(parts.norm_2(attended))
        out = parts.narrow(F.gelu(widened, approximate=self._gelu)).add_(attended)
        return out, Trace(x, queries, keys, values, attention, attended, widened)

    def backward(
        self, gradient: Tensor, trace: Trace, at: Positions, onward: bool
    ) -> tuple[Tensor, CacheGradient]:
        """The gradients for the block's input (only if `onward`) and for the cached past."""
        parts = self.parts
        for_widened = torch.ops.aten.gelu_backward.default(
            parts.narrow.backward(gradient), trace.widened, approximate=self._gelu
        )
        gradient = gradient + parts.norm_2.backward(
            parts.widen.backward(for_widened), trace.attended
        )
        for_mixed = parts.attention_out.backward(gradient).view_as(trace.queries)
        weighted = for_mixed.bmm(trace.values.mT) * trace.attention
        for_scores = (weighted - trace.attention * weighted.sum(-1, keepdim=True)) * self._scale

        by_position = torch.stack([for_scores, trace.attention])
        by_feature = torch.stack([trace.queries, for_mixed])
        newest = by_position * (at.ahead == 0)  # this token's own key and value come from `x`
        shape = (2, len(gradient), self._heads, 1, -1)
        for_cache = CacheGradient((by_position - newest).view(shape).mT, by_feature.view(shape))
        if onward:
            thirds = [for_scores.bmm(trace.keys), *(newest.sum(-1, keepdim=True) * by_feature)]
            for_projected = torch.cat([third.view_as(gradient) for third in thirds], -1)
            for_normed = parts.attention_in.backward(for_projected)
            gradient = gradient + parts.norm_1.backward(for_normed, trace.x)
        return gradient, for_cache
