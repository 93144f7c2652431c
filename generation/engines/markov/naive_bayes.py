"""Guesses at a text's mood and family, by naive Bayes over the chain's counts of words."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from generation.artifacts.catalogue import Sentiment
from generation.engines.markov.chain import Chain, Group

_PRIOR_WORDS = 2
_HEAD_START = 2.5


class NaiveBayes:
    def __init__(self, chain: Chain) -> None:
        self._numbers = {word: number for number, word in enumerate(chain.words)}
        self._log_shares = cache(partial(_log_shares, chain))
        praise, blame = (self._log_shares(Group(sentiment=m)) for m in ("positive", "negative"))
        self._leaning: dict[str, float] = dict(
            zip(chain.words, (praise - blame).tolist(), strict=True)
        )

    def fit(self, words: Sequence[str], sentiment: Sentiment) -> float:
        """Higher for words that suit the mood."""
        leaning = sum(map(self._leaning.get, words, repeat(0.0))) / len(words)
        return {"positive": leaning, "neutral": -abs(leaning), "negative": -leaning}[sentiment]

    def likeliest(self, words: Iterable[str], groups: Sequence[Group]) -> Group:
        """The first, unless the words clearly say otherwise."""
        known = [self._numbers[word] for word in words if word in self._numbers]
        odds = [float(self._log_shares(group)[known].sum()) for group in groups]
        odds[0] += _HEAD_START
        return groups[odds.index(max(odds))]

    def suits(self, word: str, mood: Sentiment) -> float:
        """Up to 1: a word's use in a mood, against its use in praise or blame."""
        if (number := self._numbers.get(word)) is None:
            return 1.0
        rivals: list[Sentiment] = [mood, "positive", "negative"]
        uses = [self._log_shares(Group(sentiment=rival))[number] for rival in rivals]
        return math.exp(uses[0] - max(uses))


def _log_shares(chain: Chain, group: Group) -> NDArray[np.float64]:
    uses, overall = chain.uses(group), chain.uses(Group()) + 1
    # Toward the whole corpus, or a small group would seem to favour every rare word.
    uses += _PRIOR_WORDS * len(uses) * overall / overall.sum()
    return np.asarray(np.log(uses / uses.sum()))
