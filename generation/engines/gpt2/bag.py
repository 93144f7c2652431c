"""PPLM's bag of words: the requested words that each row has yet to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from generation.engines.gpt2.columns import Columns
from generation.request.tasks import LONGEST_KEYWORD, MOST_DESCRIPTORS

MOST_WORDS = MOST_DESCRIPTORS
MOST_SPELLINGS = 6
MOST_TOKENS = LONGEST_KEYWORD + 3
NO_TOKEN = -1

type Word = Sequence[Sequence[int]]
"""The spellings that count as the word. Steering asks for the first."""


def without_repeats(tokens: Tensor) -> Tensor:
    """[rows, words], with NO_TOKEN for each that its row already has."""
    return tokens.masked_fill((tokens[:, :, None] == tokens[:, None]).tril(-1).any(2), NO_TOKEN)


@dataclass
class Bags(Columns):
    spellings: Tensor
    """[rows, words, spellings, tokens], padded with NO_TOKEN."""
    matched: Tensor
    """[rows, words, spellings, 1]: how many of its tokens the text now ends with."""
    wanted: Tensor
    """[rows, words]"""

    @classmethod
    def of(cls, words: Sequence[Word]) -> Self:
        """One row."""
        spellings = torch.full((1, MOST_WORDS, MOST_SPELLINGS, MOST_TOKENS + 1), NO_TOKEN)
        for place, word in enumerate(words):
            for variant, tokens in enumerate(word[:MOST_SPELLINGS]):
                spellings[0, place, variant, : len(tokens)] = torch.tensor(tokens)
        return cls(spellings, torch.zeros_like(spellings[..., :1]), spellings[..., 0, 0] >= 0)

    def next_tokens(self) -> Tensor:
        """[rows, words]: those that would advance a word, else NO_TOKEN. A word of several tokens
        offers its first; once begun, only the rest of it is wanted."""
        matched = self.matched[:, :, 0]
        begun = self.wanted & (matched[..., 0] > 0)
        offered = torch.where(begun.any(1, keepdim=True), begun, self.wanted)
        tokens = self.spellings[:, :, 0].gather(2, matched)[..., 0].masked_fill(~offered, NO_TOKEN)
        return without_repeats(tokens)

    def write(self, tokens: Tensor) -> Tensor:
        """Returns [rows, words]: the wanted ones that these tokens finish."""
        tokens = tokens[:, None, None, None]
        continues = self.spellings.gather(3, self.matched) == tokens
        starts = self.spellings[..., :1] == tokens
        self.matched.copy_(torch.where(continues, self.matched + 1, starts))
        complete = (self.matched > 0) & (self.spellings.gather(3, self.matched) == NO_TOKEN)
        finished = self.wanted & complete.flatten(2).any(2)
        self.wanted &= ~finished
        return finished
