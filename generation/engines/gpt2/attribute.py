"""PPLM's attribute models: each is one linear layer on a text's mean hidden state."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

MOST_AIMS = 4
"""For one row, the score included."""


@dataclass(frozen=True, eq=False)
class Attribute:
    FILE: ClassVar[str]

    weight: Tensor
    """[width]"""
    bias: Tensor
    spread: Tensor
    """The layer's typical error, in its own units."""
    token_scores: Tensor
    """[tokens]: the layer's score for each token's hidden state, averaged over contexts."""

    def score(self, hidden: Tensor) -> Tensor:
        """Linear, so the mean of states' scores is the score of their mean."""
        return hidden @ self.weight + self.bias

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        return cls(**{name: part.to(device) for name, part in load_file(folder / cls.FILE).items()})

    def save(self, folder: Path) -> None:
        parts = {name: part.contiguous() for name, part in vars(self).items()}
        save_file(parts, folder / self.FILE)


class Aim(NamedTuple):
    attribute: Attribute
    goal: float
    """NaN where any score will do."""


@dataclass(frozen=True, eq=False)
class Heads(Attribute):
    """The attribute model for a review's points, as a model folder keeps it."""

    FILE = "heads.safetensors"

    vocabulary: Tensor
    """The tokens that the corpus uses, sorted."""


class FlawAttribute(Attribute):
    """The flaw head as an attribute model: a linear guess at its hazard, which PPLM lowers."""

    FILE = "flaw_attribute.safetensors"
