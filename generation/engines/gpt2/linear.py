"""Frozen linear layers, in the fastest precision that this machine has.

Only the products are done in low precision. Everything around them stays float32, so the model's
code is the same on every device.
"""

import warnings
from functools import cached_property
from typing import Any, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

# Seven bits: without VNNI, two products with 8-bit inputs must fit a 16-bit sum.
_LARGEST_WEIGHT = 63

# Nothing else in torch is half as fast. Once they are gone, `_has_int8_kernels` says no.
warnings.filterwarnings("ignore", ".*quantized tensor creation functions")


class Linear(Protocol):
    def __call__(self, x: Tensor, /) -> Tensor: ...

    def backward(self, gradient: Tensor) -> Tensor:
        """The gradient for the input, from that for the output."""


def frozen_linear(weight: Tensor, bias: Tensor, low_precision: bool) -> Linear:
    """`weight` is [outputs, inputs]."""
    if low_precision and weight.is_cpu and _has_int8_kernels():
        return Int8(weight, bias)
    if low_precision and weight.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False):
        return Dense(weight.bfloat16(), bias.bfloat16())
    return Dense(weight, bias)


def _has_int8_kernels() -> bool:
    return (
        hasattr(torch, "_make_per_channel_quantized_tensor")
        and torch.backends.quantized.engine in ("x86", "fbgemm")
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    )


class Dense:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight.contiguous(), bias

    def __call__(self, x: Tensor) -> Tensor:
        return F.linear(x.to(self._weight), self._weight, self._bias).float()

    def backward(self, gradient: Tensor) -> Tensor:
        return (gradient.to(self._weight) @ self._weight).float()


class Int8:
    """Weights packed for FBGEMM. Decoding a few rows waits on memory, and this reads a quarter as
    much. All rows share the input's scale, so they can change each other's rounding."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._packed = _pack(weight, bias)

    @cached_property
    def _transposed(self) -> Any:
        weight, _ = torch.ops.quantized.linear_unpack(self._packed)
        return _pack(weight.dequantize().T, None)

    def __call__(self, x: Tensor) -> Tensor:
        return _multiply(x, self._packed)

    def backward(self, gradient: Tensor) -> Tensor:
        # Rows' gradients differ by orders of magnitude, and small ones would round to nothing.
        size = gradient.abs().amax(-1, keepdim=True) + 1e-30
        return _multiply(gradient / size, self._transposed) * size


def _pack(weight: Tensor, bias: Tensor | None) -> Any:
    scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp(min=1e-12) / _LARGEST_WEIGHT
    whole = (weight / scales[:, None]).round_().to(torch.int8).contiguous()
    zeros = torch.zeros(len(scales), dtype=torch.long)
    quantized = torch._make_per_channel_quantized_tensor(whole, scales.double(), zeros, 0)
    return torch.ops.quantized.linear_prepack(quantized, bias)


def _multiply(x: Tensor, packed: Any) -> Tensor:
    product: Tensor = torch.ops.quantized.linear_dynamic.default(x, packed)
    return product
