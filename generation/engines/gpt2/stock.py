"""The words and word pairs that a model uses more than real reviews do, each with a cost.

Avoiding flaws drives a model toward what is safe, and it ends up saying `a touch of` in every note.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

STOCK_FILE = "stock.safetensors"
_WEIGHT = 1.5


@dataclass(frozen=True)
class StockPhrases:
    word_costs: Tensor
    """[tokens]: the log of how much too often it is used, which is below 0 for one it neglects."""
    pairs: Tensor
    """Sorted, each as its first token times the count of tokens, plus its second. The last is above
    any pair."""
    pair_costs: Tensor

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self | None:
        if not (path := folder / STOCK_FILE).exists():
            return None
        return cls(**{name: part.to(device) for name, part in load_file(path).items()})

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / STOCK_FILE)

    def costs(self, last: Tensor, tokens: Tensor) -> Tensor:
        """Nats to take off each of `tokens` [rows, tokens], after `last` [rows]."""
        pairs = last[:, None] * len(self.word_costs) + tokens
        at = torch.searchsorted(self.pairs, pairs)
        for_words = self.word_costs[tokens]
        is_stock_pair = self.pairs[at] == pairs
        return _WEIGHT * for_words.maximum(self.pair_costs[at].where(is_stock_pair, -torch.inf))
