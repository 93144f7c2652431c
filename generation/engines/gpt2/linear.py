"""Frozen linear layers, in the fastest precision that this machine has.

Only the products are done in low precision. Everything around them stays float32, so the model's
code is the same on every device.
"""

import logging
from functools import cache, cached_property
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.int8.compiled import Kernel
from generation.engines.gpt2.int8.kernel import INPUTS_AT_ONCE
from generation.engines.gpt2.int8.targets import host_target

log = logging.getLogger(__name__)

# Seven bits: with AVX2, two products with 8-bit inputs must fit a 16-bit sum.
_LARGEST_WEIGHT = 63


class Linear(Protocol):
    def __call__(self, x: Tensor, /) -> Tensor: ...

    def backward(self, gradient: Tensor) -> Tensor:
        """The gradient for the input, from that for the output."""


def frozen_linear(weight: Tensor, bias: Tensor, low_precision: bool) -> Linear:
    """`weight` is [outputs, inputs]."""
    fits_kernel = weight.is_cpu and weight.shape[1] % INPUTS_AT_ONCE == 0
    if low_precision and fits_kernel and (kernel := int8_kernel()):
        return Int8(weight, bias, kernel)
    if low_precision and has_bfloat16_gpu(weight.device):
        return Dense(weight.bfloat16(), bias.bfloat16())
    return Dense(weight, bias)


def kernel_name(device: torch.device, low_precision: bool) -> str:
    if low_precision and device.type == "cpu" and (kernel := int8_kernel()):
        return f"int8 with {kernel.target.name}"
    return "bfloat16" if low_precision and has_bfloat16_gpu(device) else "float32"


def has_bfloat16_gpu(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8


@cache
def int8_kernel() -> Kernel | None:
    """None on a processor that has no kernel, or where the kernel fails its trial."""
    if not (target := host_target()):
        return None
    weight, x = torch.randn(2, 7, 64, generator=torch.Generator().manual_seed(0))
    try:
        kernel = Kernel(target)
        if not torch.allclose(Int8(weight, torch.zeros(7), kernel)(x), x @ weight.T, atol=0.5):
            raise RuntimeError("it gave a wrong answer")
    except (AttributeError, OSError, RuntimeError) as error:  # no OpenMP; no executable memory
        log.warning("The int8 kernel cannot be used, so GPT-2 is several times slower: %s", error)
        return None
    return kernel


class Dense:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight.contiguous(), bias

    def __call__(self, x: Tensor) -> Tensor:
        return F.linear(x.to(self._weight), self._weight, self._bias).float()

    def backward(self, gradient: Tensor) -> Tensor:
        return (gradient.to(self._weight) @ self._weight).float()


class Int8:
    """Decoding a few rows waits on memory, and this reads a quarter as much. Each row of the
    input is rounded on its own scale, so rows never affect each other."""

    def __init__(self, weight: Tensor, bias: Tensor, kernel: Kernel) -> None:
        self._kernel, (self._outputs, self._inputs) = kernel, weight.shape
        scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp(min=1e-12) / _LARGEST_WEIGHT
        whole = (weight / scales[:, None]).round_()
        spare = -self._outputs % kernel.target.panel
        self._columns = F.pad(torch.stack([scales, whole.sum(1), bias]).float(), (0, spare))
        panels = F.pad(whole.to(torch.int8).T, (0, spare)).unflatten(1, (-1, kernel.target.panel))
        # [panels, inputs / 4, outputs in a panel, 4]
        self._panels = panels.unflatten(0, (-1, 4)).permute(2, 0, 3, 1).contiguous()
        self._width = self._outputs + spare
        self._tables = self._panels.data_ptr(), self._columns.data_ptr()

    def __call__(self, x: Tensor) -> Tensor:
        *leading, inputs = x.shape
        if inputs != self._inputs or x.dtype != torch.float32:  # the kernel reads raw memory
            raise ValueError(f"Expected float32 rows of {self._inputs}, not {x.dtype} {x.shape}.")
        x, out = x.contiguous(), x.new_empty((*leading, self._width))
        sizes = x.numel() // inputs, inputs, self._width, torch.get_num_threads()
        self._kernel.multiply(x.data_ptr(), out.data_ptr(), *self._tables, *sizes)
        return out if self._width == self._outputs else out[..., : self._outputs].contiguous()

    def backward(self, gradient: Tensor) -> Tensor:
        return self._transposed(gradient)

    @cached_property
    def _transposed(self) -> Linear:
        whole = self._panels.permute(1, 3, 0, 2).reshape(self._inputs, self._width)
        weight = (whole * self._columns[0])[:, : self._outputs]
        return frozen_linear(weight, torch.zeros(self._inputs), low_precision=True)
