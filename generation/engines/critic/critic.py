"""An ensemble: recurrent readers, and a linear model of words and word pairs, which also says
which words counted."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from pydantic import BaseModel
from torch import nn

from generation.artifacts.part import Part
from generation.engines.critic.reader import (
    UNKNOWN,
    Scorer,
    of_equal_length,
    relative_length,
    tokens_of,
)
from generation.text.words import FUNCTION_WORDS

TERMS = 2**18
_READERS_SHARE = 0.65
_WORDS_NAMED = 4
_LEAST_EFFECT = 0.04
_LEAST_TYPICAL = 0.6


class Description(BaseModel):
    words: list[str]
    readers: int
    mean: float
    deviation: float
    low: int
    high: int
    bands: dict[str, int]
    """Each with its lowest score, in rising order."""


class Opinion(BaseModel):
    points: float
    band: str
    is_tasting_note: bool
    helped: list[str]
    hurt: list[str]

    def __str__(self) -> str:
        if not self.is_tasting_note:
            return f"That is not a tasting note, so my {self.points} points mean little."
        reasons = {"For it": self.helped, "Against it": self.hurt}
        named = (f" {side}: {', '.join(words)}." for side, words in reasons.items() if words)
        return f"{self.points} points: {self.band}.{''.join(named)}"


def terms_of(tokens: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """Words and word pairs, by their hashes."""
    terms = [*zip(tokens), *pairwise(tokens)]
    return {zlib.crc32(" ".join(term).encode()) % TERMS: term for term in terms}


class Critic(Part):
    About = Description
    about: Description

    def __init__(self, about: Description) -> None:
        super().__init__()
        self.about = about
        self._numbers = {word: number for number, word in enumerate(about.words, start=1)}
        self.readers = nn.ModuleList(Scorer(len(about.words)) for _ in range(about.readers))
        # For each term, then for the length, then the intercept.
        self.linear = nn.Buffer(torch.zeros(TERMS + 2))
        # For each word: the log of how much commoner it is in the corpus than in English.
        self.typical = nn.Buffer(torch.zeros(1 + len(about.words)))

    def number(self, tokens: Sequence[str]) -> list[int]:
        return [self._numbers.get(token, UNKNOWN) for token in tokens]

    def band(self, points: float) -> str:
        """Halves round up."""
        return [name for name, lowest in self.about.bands.items() if points + 0.5 >= lowest][-1]

    @torch.inference_mode()
    def judge(self, texts: Sequence[str]) -> list[Opinion]:
        said = [tokens_of(text) for text in texts]
        opinions = torch.zeros(len(said))
        for places in of_equal_length(said, 128):
            numbers = torch.tensor([self.number(said[place]) for place in places])
            opinions[places] = torch.stack([reader(numbers) for reader in self.readers]).mean(0)
        return list(map(self._verdict, said, opinions.tolist(), strict=True))

    def _verdict(self, tokens: list[str], readers_opinion: float) -> Opinion:
        about, linear, terms = self.about, self.linear.numpy(), terms_of(tokens)
        effects = linear[list(terms)] / len(terms) ** 0.5
        opinion = float(effects.sum() + linear[-2] * relative_length(len(tokens)) + linear[-1])
        opinion += _READERS_SHARE * (readers_opinion - opinion)
        points = round(min(max(about.mean + about.deviation * opinion, about.low), about.high), 1)

        counted: defaultdict[str, float] = defaultdict(float)
        for term, effect in zip(terms.values(), effects.tolist(), strict=True):
            if telling := [
                w for w in term if len(w) > 2 and w.isalpha() and w not in FUNCTION_WORDS
            ]:
                for word in telling:
                    counted[word] += about.deviation * effect / len(telling)
        ranked = sorted(counted, key=lambda word: -abs(counted[word]))
        typical = self.typical.numpy()[self.number([t for t in tokens if t.isalpha()])]
        return Opinion(
            points=points,
            band=self.band(points),
            is_tasting_note=bool(np.sum(typical - _LEAST_TYPICAL) > 0),
            helped=[word for word in ranked if counted[word] > _LEAST_EFFECT][:_WORDS_NAMED],
            hurt=[word for word in ranked if counted[word] < -_LEAST_EFFECT][:_WORDS_NAMED],
        )
