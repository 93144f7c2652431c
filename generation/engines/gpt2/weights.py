"""Reads GPT-2's weights, with a LoRA adapter merged in, without importing transformers."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from generation.engines.gpt2.linear import Linear, frozen_linear


class Norm:
    def __init__(self, weight: Tensor, bias: Tensor, epsilon: float) -> None:
        self.weight, self.bias = weight, bias
        self._shape, self._epsilon = tuple(weight.shape), epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return torch.layer_norm(x, self._shape, self.weight, self.bias, self._epsilon)

    def backward(self, gradient: Tensor, x: Tensor) -> Tensor:
        _, *moments = torch.native_layer_norm(x, self._shape, None, None, self._epsilon)
        for_input: Tensor = torch.ops.aten.native_layer_norm_backward.default(
            gradient, x, self._shape, *moments, self.weight, self.bias, (True, False, False)
        )[0]
        return for_input


class Weights:
    def __init__(
        self, base: Path, adapter: Path | None, device: torch.device, low_precision: bool
    ) -> None:
        self.config = json.loads((base / "config.json").read_bytes())
        self.device, self.low_precision = device, low_precision
        self._base = _without_prefix(load_file(base / "model.safetensors"))
        self._lora: dict[str, Tensor] = {}
        if adapter:
            self._lora = _without_prefix(load_file(adapter / "adapter_model.safetensors"))
            config = json.loads((adapter / "adapter_config.json").read_bytes())
            self._lora_scale: float = config["lora_alpha"] / config["r"]

    def tensor(self, name: str) -> Tensor:
        # A copy, so that the file's memory map can be let go.
        return self._base[name].to(self.device, torch.float32, copy=True)

    def norm(self, name: str) -> Norm:
        parts = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return Norm(*parts, self.config["layer_norm_epsilon"])

    def linear(self, name: str) -> Linear:
        weight = self.tensor(f"{name}.weight")
        if self._lora:
            down, up = (self._lora[f"{name}.lora_{part}.weight"].to(weight) for part in "AB")
            weight.addmm_(down.T, up.T, alpha=self._lora_scale)
        return frozen_linear(weight.T, self.tensor(f"{name}.bias"), self.low_precision)


def _without_prefix(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.rpartition("transformer.")[2]: tensor for name, tensor in tensors.items()}
