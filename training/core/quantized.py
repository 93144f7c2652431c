"""Fine-tuning with the frozen weights in int8, as they are served, for short runs on a CPU."""

from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from generation.engines.gpt2.linear import Linear, frozen_linear
from training.core.network import Network
from training.core.precision import bfloat16_is_fast


def quantize(network: Network) -> None:
    """Does nothing where training has a fast precision already."""
    if network.device.type != "cpu" or bfloat16_is_fast(network.device):
        return
    for layer in [m for m in network.model.modules() if isinstance(m, LoraLayer)]:
        base: Any = layer.get_base_layer()
        layer.base_layer = _Frozen(frozen_linear(base.weight.T, base.bias, low_precision=True))


class _Frozen(nn.Module):
    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self._linear = linear

    def forward(self, x: Tensor) -> Tensor:
        product: Tensor = _Product.apply(x, self._linear)
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, linear: Linear) -> Tensor:
        context.linear = linear
        return linear(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.linear.backward(gradients[0]), None
