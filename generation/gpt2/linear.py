"""Frozen linear layers, in the fastest form that this machine has."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

Linear = Callable[[Tensor], Tensor]


def frozen_linear(weight: Tensor, bias: Tensor | None, half_precision: bool) -> Linear:
    """`weight` is [outputs, inputs]."""
    weight = weight.contiguous()
    if half_precision and weight.is_cpu and _can_pack():
        return _Packed(weight, bias)
    return lambda x: F.linear(x, weight, bias)


def _can_pack() -> bool:
    return torch.backends.quantized.engine in (
        "x86",
        "fbgemm",
    ) and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


class _Packed:
    """float16 weights laid out for FBGEMM, with float32 arithmetic. Decoding a few rows is
    bound by reading the weights, and this reads half as much, in order."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)

    @cached_property
    def transposed(self) -> Any:
        weight, _ = torch.ops.quantized.linear_unpack_fp16(self.packed)
        return torch.ops.quantized.linear_prepack_fp16(weight.T.contiguous(), None)

    def __call__(self, x: Tensor) -> Tensor:
        tracked: Callable[[Tensor, _Packed], Tensor] = _Product.apply
        return tracked(x, self) if x.requires_grad else _multiply(x, self.packed)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: _Packed) -> Tensor:
        ctx.layer = layer
        return _multiply(x, layer.packed)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _multiply(gradients[0], ctx.layer.transposed), None


def _multiply(x: Tensor, packed: Any) -> Tensor:
    product: Tensor = torch.ops.quantized.linear_dynamic_fp16.default(x, packed)
    return product
