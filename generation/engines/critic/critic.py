"""An ensemble: recurrent readers, and a linear model of words and word pairs, which also says
which words counted."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from torch import nn

from generation.artifacts.part import Part
from generation.engines.critic.reader import (
    TOKEN,
    UNKNOWN,
    Scorer,
    of_equal_length,
    relative_length,
    tokens_of,
)
from generation.text.negation import denied_spans
from generation.text.words import FUNCTION_WORDS, tidy

TERMS = 2**18
_READERS_SHARE = 0.65
WORDS_NAMED = 4
_LEAST_EFFECT = 0.04
_LEAST_TYPICAL = 0.6
_LEAST_DENIED_WEIGHT = 0.15
_DENIAL_COST = 0.3
_HIDDEN = ""
_BEFORE_A_NOUN = re.compile(r"\b(?:no|without|lack\w*|devoid|missing|short o.)$", re.IGNORECASE)
_SAYS_NOTHING = FUNCTION_WORDS | {"never", "isn", "doesn", "don", "aren", "wasn", "won", "didn"}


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


class _Reading(NamedTuple):
    tokens: tuple[str, ...]
    praise: dict[int, str]
    blame: dict[int, str]
    """These two have the words that the text denies, by their places, as `not rich`, `no depth`."""

    @property
    def versions(self) -> list[tuple[str, ...]]:
        """As it is, with the denied blame hidden, and with the denied praise hidden too."""
        return [
            tuple(_HIDDEN if place in hidden else token for place, token in enumerate(self.tokens))
            for hidden in ({}, self.blame, self.blame | self.praise)
        ]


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
        readings = [self._reading(text) for text in texts]
        versions = list({tokens for reading in readings for tokens in reading.versions})
        points = dict(zip(versions, self._points(versions), strict=True))
        return [self._opinion(r, *(points[tokens] for tokens in r.versions)) for r in readings]

    def _reading(self, text: str) -> _Reading:
        text = tidy(text)
        tokens, praise, blame = tuple(tokens_of(text)), dict[int, str](), dict[int, str]()
        for span in denied_spans(text):
            first, last = (
                len(TOKEN.findall(text[:end].lower())) for end in (span.start, span.stop)
            )
            denial = "no" if _BEFORE_A_NOUN.search(text[: span.start]) else "not"
            for place in range(first, min(last, len(tokens))):
                if self._is_telling(word := tokens[place]):
                    (weight,) = self.linear[list(terms_of([word]))].tolist()
                    if abs(weight) > _LEAST_DENIED_WEIGHT:
                        (praise if weight > 0 else blame)[place] = f"{denial} {word}"
        return _Reading(tokens, praise, blame)

    def _is_telling(self, word: str) -> bool:
        """A word that it has not learned has only the weight of another with the same hash."""
        is_plain = len(word) > 2 and word.isalpha() and word not in _SAYS_NOTHING
        return is_plain and word in self._numbers

    def _points(self, said: Sequence[Sequence[str]]) -> list[float]:
        opinions = torch.zeros(len(said))
        for places in of_equal_length(said, 128):
            numbers = torch.tensor([self.number(said[place]) for place in places])
            opinions[places] = torch.stack([reader(numbers) for reader in self.readers]).mean(0)
        slope, intercept = self.linear[-2:].tolist()
        linear = torch.tensor(
            [sum(self._effects(t).values()) + slope * relative_length(len(t)) for t in said]
        )
        opinions = torch.lerp(linear + intercept, opinions, _READERS_SHARE)
        return (self.about.mean + self.about.deviation * opinions).tolist()

    def _effects(self, tokens: Sequence[str]) -> dict[tuple[str, ...], float]:
        terms = terms_of(tokens)
        effects = (self.linear.numpy()[list(terms)] / len(terms) ** 0.5).tolist()
        return {t: e for t, e in zip(terms.values(), effects, strict=True) if _HIDDEN not in t}

    def _opinion(self, reading: _Reading, whole: float, unblamed: float, bare: float) -> Opinion:
        """Reviews seldom deny anything, so `not elegant` is learned as praise. What such words
        gained the text is measured by hiding them, and then counted against it."""
        about, tokens = self.about, reading.tokens
        points = max(whole, unblamed) - (1 + _DENIAL_COST) * max(0.0, unblamed - bare)
        points = round(min(max(points, about.low), about.high), 1)

        counted: defaultdict[str, float] = defaultdict(float)
        for term, effect in self._effects(reading.versions[-1]).items():
            for word in (telling := list(filter(self._is_telling, term))):
                counted[word] += about.deviation * effect / len(telling)
        ranked = sorted(counted, key=lambda word: -abs(counted[word]))
        denied = dict.fromkeys(reading.praise.values())
        hurt = [*denied, *(word for word in ranked if counted[word] < -_LEAST_EFFECT)]
        typical = self.typical.numpy()[self.number([t for t in tokens if t.isalpha()])]
        return Opinion(
            points=points,
            band=self.band(points),
            is_tasting_note=bool(np.sum(typical - _LEAST_TYPICAL) > 0),
            helped=[word for word in ranked if counted[word] > _LEAST_EFFECT][:WORDS_NAMED],
            hurt=hurt[:WORDS_NAMED],
        )
