"""A bidirectional recurrent network over a text's words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sized
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from generation.text.words import tidy

UNKNOWN = 0
TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]")
_USUAL_LENGTH = 50


def tokens_of(text: str) -> list[str]:
    return TOKEN.findall(tidy(text).lower()) or ["."]


def of_equal_length(texts: Iterable[Sized], most: int) -> list[list[int]]:
    """Their places, in batches that need no padding, so that no text affects another."""
    places: defaultdict[int, list[int]] = defaultdict(list)
    for place, text in enumerate(texts):
        places[len(text)].append(place)
    return [same[n : n + most] for same in places.values() for n in range(0, len(same), most)]


class Reader(nn.Module):
    def __init__(self, words: int, width: int, units: int, cell: Literal["LSTM", "GRU"]) -> None:
        super().__init__()
        self.words = nn.Embedding(1 + words, width)
        self.cells = getattr(nn, cell)(width, units, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor) -> Tensor:
        """[rows, length, twice the units]"""
        if self.training:
            tokens = tokens.masked_fill(
                torch.rand(tokens.shape, device=tokens.device) < 0.08, UNKNOWN
            )
        states: Tensor = self.cells(F.dropout1d(self.words(tokens).mT, 0.15, self.training).mT)[0]
        return states


class Scorer(nn.Module):
    """A reader's opinion, in standard deviations from the mean score."""

    WIDTH, _UNITS = 64, 96

    def __init__(self, words: int) -> None:
        super().__init__()
        self.reader = Reader(words, self.WIDTH, self._UNITS, "LSTM")
        self.head = nn.Sequential(nn.Linear(4 * self._UNITS + 1, 64), nn.GELU(), nn.Linear(64, 1))

    def forward(self, tokens: Tensor) -> Tensor:
        states = self.reader(tokens).float()
        pooled = F.dropout(torch.cat([states.amax(1), 2 * states.mean(1)], 1), 0.1, self.training)
        length = pooled.new_full((len(tokens), 1), relative_length(tokens.shape[1]))
        score: Tensor = self.head(torch.cat([pooled, length], 1))[:, 0].float()
        return score


def relative_length(tokens: int) -> float:
    """Tasters write more about better wine. Past the lengths seen, more says nothing more."""
    return 2 * math.log(min(max(tokens / _USUAL_LENGTH, 0.25), 2.5))
