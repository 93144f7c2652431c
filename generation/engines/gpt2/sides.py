"""Keeps a draft to the side of each trait that it has taken: after `light`, not `dense`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from generation.wine.poles import Poles, poles_by_word

_NATS = 5.0


@dataclass(frozen=True)
class Sides:
    """A row's state is the `Poles` of all that it has said or was given."""

    poles: Tensor
    """[tokens, own and opposite]. A word of several tokens is left to the picker."""

    @classmethod
    def of(cls, pieces: Mapping[int, str], tokens: int, device: torch.device) -> Self:
        known, table = poles_by_word(), torch.zeros(tokens, len(Poles._fields), dtype=torch.long)
        found = {t: known[w] for t, piece in pieces.items() if (w := _word(piece)) in known}
        table[list(found)] = torch.tensor(list(found.values())).long().view(-1, table.shape[1])
        return cls(table.to(device))

    def costs(self, taken: Tensor, tokens: Tensor) -> Tensor:
        """For `tokens` [rows, tokens]. A pole that the asker gave is never barred."""
        barred = taken[:, 1:] & ~taken[:, :1]
        return _NATS * ((self.poles[tokens, 0] & barred) > 0)

    def write(self, taken: Tensor, token: Tensor) -> None:
        taken |= self.poles[token]


def _word(piece: str) -> str:
    return piece[1:].lower() if piece.startswith(" ") else ""
