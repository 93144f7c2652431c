"""A small network on GPT-2's hidden states for how likely each token is to complete a flaw."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

FLAW_HEAD_FILE = "flaws.safetensors"


def features(outputs: Sequence[Tensor]) -> Tensor:
    """From every layer's output: those a half, three quarters and all of the way up, joined."""
    read = [outputs[max(1, len(outputs) * quarters // 4) - 1] for quarters in (2, 3, 4)]
    return torch.layer_norm(torch.stack(read, -2), read[0].shape[-1:]).flatten(-2)


@dataclass(frozen=True)
class FlawHead:
    hidden_weight: Tensor
    """[units, features]"""
    hidden_bias: Tensor
    weight: Tensor
    """[units]"""
    bias: Tensor

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self | None:
        """Only a model that has learned from labelled notes has one, or its descendants."""
        if not (folder / FLAW_HEAD_FILE).exists():
            return None
        return cls(
            **{name: part.to(device) for name, part in load_file(folder / FLAW_HEAD_FILE).items()}
        )

    def save(self, folder: Path) -> None:
        save_file(
            {name: part.contiguous() for name, part in vars(self).items()}, folder / FLAW_HEAD_FILE
        )

    def hazard(self, features: Tensor) -> Tensor:
        """For each token. A text whose hazards add up to h is sound with probability exp(-h)."""
        hidden = F.gelu(F.linear(features, self.hidden_weight, self.hidden_bias))
        return F.softplus(hidden @ self.weight + self.bias)
