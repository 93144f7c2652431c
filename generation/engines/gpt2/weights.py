"""Reads GPT-2's weights, with a LoRA adapter merged in, without importing transformers."""

import hashlib
import json
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from generation.engines.gpt2.linear import Linear, Recipe


class Norm:
    def __init__(self, weight: Tensor, bias: Tensor, epsilon: float) -> None:
        both = torch.stack([weight, bias])
        self.weight, self.bias = both.unbind()
        self.address = both.data_ptr()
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
        self._file = base / "model.safetensors"
        # Hashing it would take longer than the cache saves, and any write changes these times.
        status = self._file.stat()
        marks = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        self.key = f"{self._file.resolve()} {marks}"
        """Stands for the base model's content."""
        self._base, self._adapter_key = _load(self._file), ""
        self._lora: dict[str, Tensor] = {}
        if adapter:
            self._lora = _load(file := adapter / "adapter_model.safetensors")
            config = json.loads((adapter / "adapter_config.json").read_bytes())
            self._lora_scale: float = config["lora_alpha"] / config["r"]
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            self._adapter_key = f"{digest} {self._lora_scale}"

    def embeddings(self) -> Tensor:
        """On a CPU they stay in a memory map of their own, since few of them are ever read."""
        return _load(self._file)["wte.weight"].to(self.device, torch.float32)

    def tensor(self, name: str) -> Tensor:
        # A copy, so that the file's memory map can be let go.
        return self._base[name].to(self.device, torch.float32, copy=True)

    def norm(self, name: str) -> Norm:
        parts = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return Norm(*parts, self.config["layer_norm_epsilon"])

    def linear(self, name: str) -> Linear:
        inputs, outputs = self._base[f"{name}.weight"].shape
        key = f"{self.key} {self._adapter_key} {name}"
        recipe = Recipe(partial(self._merged, name), outputs, inputs, key)
        return recipe.linear(self.device, self.low_precision)

    def _merged(self, name: str) -> tuple[Tensor, Tensor]:
        weight = self.tensor(f"{name}.weight")
        if self._lora:
            down, up = (self._lora[f"{name}.lora_{part}.weight"].to(weight) for part in "AB")
            weight.addmm_(down.T, up.T, alpha=self._lora_scale)
        return weight.T, self.tensor(f"{name}.bias")


def _load(file: Path) -> dict[str, Tensor]:
    return {name.rpartition("transformer.")[2]: tensor for name, tensor in load_file(file).items()}
