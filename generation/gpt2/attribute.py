"""PPLM's two attribute models: a linear layer for the score, and a bag of words."""

from collections.abc import Iterable, Sequence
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


def bag_tokens(spellings: Iterable[Sequence[int]], written: Sequence[int]) -> list[int]:
    """The tokens that would advance a word in the bag. A word of several tokens offers its
    first; once begun, only the rest of it is wanted."""
    firsts = set()
    for spelling in spellings:
        for begun in range(len(spelling) - 1, 0, -1):
            if list(written[-begun:]) == list(spelling[:begun]):
                return [spelling[begun]]
        firsts.add(spelling[0])
    return sorted(firsts)
