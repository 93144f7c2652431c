"""The words that a family of subjects avoids, and those that an author favours.

GPT-2 follows the header's family and author only loosely. These weights on each word finish the
job: they keep tannins out of white wine, and give a taster's style its own vocabulary.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

AVOIDED = -0.5
"""A word that a family holds back by more than this is wrong for it, whoever likes the word."""
_FILE = "accents.safetensors"
_TOKENS = "tokens"
_UNUSUAL = -0.7  # a family is kept from words that it uses less than half as much as others do
_FAMILY_WEIGHT = 2.0
_AUTHOR_WEIGHT = 1.0


@dataclass(frozen=True)
class LogitBiases:
    tokens: Tensor
    log_ratios: dict[str, Tensor]
    """By `family NAME` or `author NAME`: its use of each token, against the whole corpus's."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A folder without them gets none."""
        if not (folder / _FILE).exists():
            return cls(torch.zeros(0, dtype=torch.long), {})
        parts = load_file(folder / _FILE)
        return cls(parts.pop(_TOKENS).long(), parts)

    def save(self, folder: Path) -> None:
        halved = {name: ratios.half() for name, ratios in self.log_ratios.items()}
        save_file({_TOKENS: self.tokens.int(), **halved}, folder / _FILE)

    def table(self, tokens: int) -> Tensor:
        """Nats to add to each token, by `rows`. The first row is no bias at all."""
        table = torch.zeros(1 + len(self.log_ratios), tokens)
        for row, (name, ratios) in enumerate(self.log_ratios.items(), start=1):
            avoided = _FAMILY_WEIGHT * (ratios.float() - _UNUSUAL).clamp(max=0)
            favoured = _AUTHOR_WEIGHT * ratios.float()
            table[row, self.tokens] = avoided if name.startswith("family") else favoured
        return table

    def rows(self, family: str | None, author: str | None) -> tuple[int, int]:
        row = {name: number for number, name in enumerate(self.log_ratios, start=1)}
        return row.get(f"family {family}", 0), row.get(f"author {author}", 0)
