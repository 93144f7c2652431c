"""Counts how each family's and each author's use of words differs from the whole corpus's."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from generation.artifacts.lexicon import Lexicon
from generation.engines.gpt2.logit_biases import LogitBiases

_FEWEST_USES = 10
_PRIOR_USES = 2.0  # how much evidence it takes to move a ratio from one
_MOST_AUTHORS = 50


def count_logit_biases(tokenizer: Tokenizer, rows: pd.DataFrame, lexicon: Lexicon) -> LogitBiases:
    texts = [e.ids for e in tokenizer.encode_batch_fast([f" {text}" for text in rows["text"]])]
    flat, lengths = np.concatenate(texts), list(map(len, texts))
    overall = np.bincount(flat)
    used = np.flatnonzero(overall >= _FEWEST_USES)
    pieces = tokenizer.decode_batch(used[:, None].tolist())
    tokens = used[[not piece[:1].isalnum() for piece in pieces]]  # none from inside a word

    def uses(chosen: pd.Series[bool]) -> NDArray[np.int64]:
        return np.bincount(flat[np.repeat(chosen.to_numpy(), lengths)], minlength=len(overall))[
            tokens
        ]

    def log_ratio(seen: NDArray[np.int64], expected: NDArray[np.float64]) -> Tensor:
        return torch.from_numpy(np.log((seen + _PRIOR_USES) / (expected + _PRIOR_USES)))

    log_ratios, family = {}, rows["family"].fillna("")
    by_family = {name: uses(family == name) for name in family.unique()}
    for name in filter(None, by_family):
        share = by_family[name].sum() / overall[tokens].sum()
        log_ratios[f"family {name}"] = log_ratio(by_family[name], share * overall[tokens])
    for name in sorted(lexicon.authors, key=lambda name: -lexicon.authors[name])[:_MOST_AUTHORS]:
        # Against others who wrote about the same families, or one who is sent many sparkling
        # wines would find bubbles in everything.
        theirs = rows["author"] == name
        shares = theirs.groupby(family).mean()
        expected = np.sum([shares[group] * seen for group, seen in by_family.items()], axis=0)
        log_ratios[f"author {name}"] = log_ratio(uses(theirs), expected)
    return LogitBiases(torch.from_numpy(tokens), log_ratios)
