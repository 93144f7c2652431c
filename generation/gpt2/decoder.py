"""GPT-2's forward pass over a cache that the caller owns, with the LoRA adapter merged in.

It can run any slice of the layers, which is what lets steering redo only the top ones.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from generation.gpt2.linear import Linear, frozen_linear


class Positions:
    """Where new tokens [rows, count] go in the cache, and what each may attend to."""

    def __init__(self, positions: Tensor, length: int) -> None:
        self.positions = positions
        self.length = length
        self.rows = torch.arange(len(positions), device=positions.device)[:, None]
        hidden = torch.arange(length, device=positions.device) > positions[:, None, :, None]
        self.mask = torch.where(hidden, -torch.inf, 0.0)


class Decoder:
    def __init__(
        self, base: Path, adapter: Path | None, device: torch.device, half_precision: bool
    ) -> None:
        config = json.loads((base / "config.json").read_bytes())
        self.device = device
        self.heads: int = config["n_head"]
        self.width: int = config["n_embd"]
        weights = _Weights(base, adapter, device, half_precision, config["layer_norm_epsilon"])
        self.embeddings = weights.tensor("wte.weight")
        self._positions = weights.tensor("wpe.weight")
        self.blocks = [_Block(weights, f"h.{n}", self.heads) for n in range(config["n_layer"])]
        self._final_norm = weights.norm("ln_f")

    def new_cache(self, layers: int, rows: int, length: int) -> Tensor:
        """[layers, rows, keys and values, heads, length, head width]"""
        shape = (layers, rows, 2, self.heads, length, self.width // self.heads)
        return torch.zeros(shape, device=self.device)

    def place(self, embedded: Tensor, at: Positions) -> Tensor:
        return embedded + self._positions[at.positions]

    def run(
        self, x: Tensor, cache: Tensor | Sequence[Tensor], at: Positions, first: int = 0
    ) -> Tensor:
        """Runs one layer for each in `cache`, from `first` up, storing their keys and values.
        The final norm is applied when that reaches the top."""
        for block, layer_cache in zip(self.blocks[first:], cache, strict=False):
            x = block(x, layer_cache, at)
        return self._final_norm(x) if first + len(cache) == len(self.blocks) else x


class _Weights:
    def __init__(
        self, base: Path, adapter: Path | None, device: torch.device, half: bool, epsilon: float
    ) -> None:
        self._device, self._half, self._epsilon = device, half, epsilon
        self._base = _without_prefix(load_file(base / "model.safetensors"))
        self._lora: dict[str, Tensor] = {}
        if adapter:
            self._lora = _without_prefix(load_file(adapter / "adapter_model.safetensors"))
            config = json.loads((adapter / "adapter_config.json").read_bytes())
            self._lora_scale: float = config["lora_alpha"] / config["r"]

    def tensor(self, name: str) -> Tensor:
        # A copy, so that the file's memory map can be let go.
        return self._base[name].to(self._device, torch.float32, copy=True)

    def norm(self, name: str) -> Linear:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        shape, epsilon = weight.shape, self._epsilon  # not `self`, which holds the whole file
        return lambda x: torch.layer_norm(x, shape, weight, bias, epsilon)

    def linear(self, name: str) -> Linear:
        weight = self.tensor(f"{name}.weight").T
        if self._lora:
            down, up = (self._lora[f"{name}.lora_{part}.weight"].to(weight) for part in "AB")
            weight = torch.addmm(weight, up, down, alpha=self._lora_scale)
        return frozen_linear(weight, self.tensor(f"{name}.bias"), self._half)


def _without_prefix(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.rpartition("transformer.")[2]: tensor for name, tensor in tensors.items()}


class _Block:
    def __init__(self, weights: _Weights, name: str, heads: int) -> None:
        self._heads = heads
        self._norm_1 = weights.norm(f"{name}.ln_1")
        self._attention_in = weights.linear(f"{name}.attn.c_attn")
        self._attention_out = weights.linear(f"{name}.attn.c_proj")
        self._norm_2 = weights.norm(f"{name}.ln_2")
        self._widen = weights.linear(f"{name}.mlp.c_fc")
        self._narrow = weights.linear(f"{name}.mlp.c_proj")

    def __call__(self, x: Tensor, cache: Tensor, at: Positions) -> Tensor:
        rows, count, _ = x.shape
        projected = self._attention_in(self._norm_1(x)).view(rows, count, 3, self._heads, -1)
        cache[at.rows, :, :, at.positions] = projected[:, :, 1:]
        keys, values = cache[:rows, :, :, : at.length].unbind(1)
        queries = projected[:, :, 0].transpose(1, 2)
        attended = F.scaled_dot_product_attention(queries, keys, values, at.mask)
        x = x + self._attention_out(attended.transpose(1, 2).reshape(x.shape))
        return x + self._narrow(F.gelu(self._widen(self._norm_2(x)), approximate="tanh"))
