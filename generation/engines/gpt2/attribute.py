"""PPLM's attribute model for the score: one linear layer on the mean hidden state."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

_FILE = "heads.safetensors"


@dataclass(frozen=True)
class Heads:
    weight: Tensor
    bias: Tensor
    spread: Tensor
    """The layer's typical error, in points."""
    token_scores: Tensor
    """The layer's score for each token's hidden state, averaged over contexts."""
    vocabulary: Tensor
    """The tokens that the corpus uses, sorted."""

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        return cls(**{name: part.to(device) for name, part in load_file(folder / _FILE).items()})

    def save(self, folder: Path) -> None:
        save_file({name: part.contiguous() for name, part in vars(self).items()}, folder / _FILE)

    def score(self, hidden: Tensor) -> Tensor:
        """Linear, so the mean of states' scores is the score of their mean."""
        return hidden @ self.weight + self.bias
