"""Counts which words and word pairs a model uses more than real reviews of the same scores do."""

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer

from generation.engines.gpt2.stock import StockPhrases

_PRIOR_USES = 3.0  # how much evidence it takes to move a ratio from one
_LEAST_COST = 0.25
_MOST_BONUS = 0.6  # some words are rare because they lead to flaws


def count_stock_phrases(
    tokenizer: Tokenizer, tokens: int, written: pd.DataFrame, real: pd.DataFrame
) -> StockPhrases:
    """Both have `text` and `score`. A pair is judged by how often its second token follows its
    first, so that `a touch` costs something and `touch of` nothing."""
    shares = written["score"].value_counts() / real["score"].value_counts()
    ours = _pairs(tokenizer, written["text"], np.ones(len(written)))
    theirs = _pairs(tokenizer, real["text"], real["score"].map(shares).fillna(0).to_numpy())

    def excess(seen: pd.Series[float], expected: pd.Series[float]) -> pd.Series[float]:
        ratios = (seen + _PRIOR_USES) / (expected.reindex(seen.index).fillna(0) + _PRIOR_USES)
        costs = pd.Series(np.log(ratios), seen.index).clip(lower=-_MOST_BONUS)
        pieces = tokenizer.decode_batch([[t] for t in seen.index.get_level_values("second")])
        starts_word = np.array([piece.startswith(" ") for piece in pieces])
        return costs[starts_word & (costs.abs() > _LEAST_COST)]

    our_words, their_words = (uses.groupby("second").sum() for uses in (ours, theirs))
    words = excess(our_words, their_words * ours.sum() / theirs.sum())
    led = ours.groupby("first").sum() / theirs.groupby("first").sum()
    pairs = excess(ours, theirs * led.reindex(theirs.index.get_level_values("first")).to_numpy())
    pairs = pairs[pairs > 0]
    word_costs = torch.zeros(tokens)
    word_costs[words.index.tolist()] = torch.tensor(words.tolist())
    keys = [*(first * tokens + second for first, second in pairs.index), tokens**2]
    return StockPhrases(word_costs, torch.tensor(keys), torch.tensor([*pairs, 0.0]))


def _pairs(tokenizer: Tokenizer, texts: pd.Series[str], weights: np.ndarray) -> pd.Series[float]:
    """Uses, sorted by `first` and `second`. Each text follows the colon that ends a header."""
    spelt = [e.ids for e in tokenizer.encode_batch_fast([f": {text}" for text in texts])]
    pairs = pd.DataFrame(
        {
            "first": np.concatenate([ids[:-1] for ids in spelt]),
            "second": np.concatenate([ids[1:] for ids in spelt]),
            "uses": weights.repeat([len(ids) - 1 for ids in spelt]),
        }
    )
    return pairs.groupby(["first", "second"])["uses"].sum()
