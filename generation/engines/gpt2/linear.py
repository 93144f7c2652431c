"""Frozen linear layers, in the fastest precision that this machine has.

Only the products are done in low precision. Everything around them stays float32.
"""

import logging
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.int8.compiled import Kernel
from generation.engines.gpt2.int8.disk_cache import cached
from generation.engines.gpt2.int8.packing import Packed, pack, unpack
from generation.engines.gpt2.int8.targets import INPUTS_AT_ONCE, host_target

log = logging.getLogger(__name__)

_WORTH_KEEPING = 2**18  # weights: a smaller layer is packed in a millisecond


class Linear(Protocol):
    def __call__(self, x: Tensor, /) -> Tensor: ...

    def backward(self, gradient: Tensor) -> Tensor:
        """The gradient for the input, from that for the output."""


class Recipe(NamedTuple):
    """A layer whose weights need not be worked out if they were packed on an earlier run."""

    make: Callable[[], tuple[Tensor, Tensor]]
    """The weight [outputs, inputs] and the bias."""
    outputs: int
    inputs: int
    key: str | None
    """Names all that the weights depend on. None keeps them off the disk."""

    def linear(self, device: torch.device, low_precision: bool) -> Linear:
        fits_kernel = device.type == "cpu" and self.inputs % INPUTS_AT_ONCE == 0
        if low_precision and fits_kernel and (kernel := int8_kernel()):
            return Int8(self, kernel)
        weight, bias = self.make()
        if low_precision and has_bfloat16_gpu(device):
            return Dense(weight.bfloat16(), bias.bfloat16())
        return Dense(weight, bias)


def frozen_linear(weight: Tensor, bias: Tensor, low_precision: bool) -> Linear:
    """`weight` is [outputs, inputs]."""
    outputs, inputs = weight.shape
    recipe = Recipe(lambda: (weight, bias), outputs, inputs, None)
    return recipe.linear(weight.device, low_precision)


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
        layer = Int8(Recipe(lambda: (weight, torch.zeros(7)), 7, 64, None), kernel)
        if not torch.allclose(layer(x), x @ weight.T, atol=0.5):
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

    def __init__(self, recipe: Recipe, kernel: Kernel) -> None:
        make, self.outputs, self._inputs, self._key = recipe
        self.kernel, target = kernel, kernel.target
        if self._key and self.outputs * self._inputs >= _WORTH_KEEPING:
            data = cached(f"{self._key} {target}", lambda: pack(*make(), target).to_bytes())
            self._packed = packed = Packed.from_bytes(data, self._inputs, target)
        else:
            self._packed = packed = pack(*make(), target)
        self._width = packed.columns.shape[1]
        self._layer = torch.tensor([*map(Tensor.data_ptr, packed), self._inputs, self._width])
        self.address = self._layer.data_ptr()
        """Of its `product.Layer`."""

    def __call__(self, x: Tensor) -> Tensor:
        *leading, inputs = x.shape
        if inputs != self._inputs or x.dtype != torch.float32:  # the kernel reads raw memory
            raise ValueError(f"Expected float32 rows of {self._inputs}, not {x.dtype} {x.shape}.")
        x, out = x.contiguous(), x.new_empty((*leading, self._width))
        self.kernel.multiply((self.address, x.data_ptr(), out.data_ptr(), x.numel() // inputs))
        return out if self._width == self.outputs else out[..., : self.outputs].contiguous()

    def backward(self, gradient: Tensor) -> Tensor:
        return self._transposed(gradient)

    @cached_property
    def _transposed(self) -> Linear:
        def make() -> tuple[Tensor, Tensor]:
            return unpack(self._packed)[: self.outputs].T, torch.zeros(self._inputs)

        recipe = Recipe(make, self._inputs, self.outputs, self._key and f"{self._key} transposed")
        return recipe.linear(torch.device("cpu"), low_precision=True)
