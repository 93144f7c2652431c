"""Trains the adapter to prefer each repaired note to its flawed original."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from generation.artifacts.lexicon import Lexicon
from training.core.examples import (
    Example,
    random_examples,
    scored_examples,
    shuffled_batches,
)
from training.core.loop import Objective
from training.core.network import Network

_BATCH_SIZE = 12
_LEARNING_RATE = 4e-4
_LEAD_SCALE = 4.0
_LEAD_WEIGHT = 1.5
_REAL_FOR_EACH_REPAIR = 0.5
_TOKENS_AFTER_A_CHANGE = 2


@dataclass(frozen=True)
class Preference:
    wanted: Example
    flawed: Example | None = None
    """None for a real review. Those are mixed in, since repairs alone make the writing samey."""

    @property
    def tokens(self) -> list[int]:
        return self.wanted.tokens


def _up_to_last_change(wanted: Example, flawed: Example) -> Preference:
    """What both say after that is the model's own writing, and would teach it nothing."""
    backwards = zip(reversed(wanted.tokens), reversed(flawed.tokens), strict=False)
    shared = next((n for n, (ours, theirs) in enumerate(backwards) if ours != theirs), 0)
    spare = max(0, shared - _TOKENS_AFTER_A_CHANGE)
    return Preference(
        *(Example(e.tokens[: len(e.tokens) - spare], e.review_start) for e in (wanted, flawed))
    )


def repairs_objective(
    network: Network,
    tokenizer: Tokenizer,
    repairs: pd.DataFrame,
    real: pd.DataFrame,
    lexicon: Lexicon,
    vocabulary: Tensor,
) -> Objective[Preference]:
    """The usual loss on what is wanted, and a logistic loss on its lead in mean log-probability."""
    wanted, flawed = (
        scored_examples(tokenizer, repairs.assign(text=repairs[column]), lexicon, plain=True)
        for column in ("repaired", "text")
    )
    pairs = list(map(_up_to_last_change, wanted, flawed, strict=True))

    def batches(number: int) -> list[list[Preference]]:
        rng, count = random.Random(number), round(_REAL_FOR_EACH_REPAIR * len(pairs))
        rarity = real.groupby("score")["score"].transform("size") ** -0.5
        drawn = real.iloc[rng.choices(range(len(real)), rarity.tolist(), k=count)]
        reviews = map(Preference, random_examples(tokenizer, drawn, lexicon, rng))
        return shuffled_batches([*pairs, *reviews], _BATCH_SIZE, rng)

    def loss(batch: Sequence[Preference], _step: int) -> Tensor:
        paired = [row for row, item in enumerate(batch) if item.flawed]
        parts = [item.wanted for item in batch], [item.flawed for item in batch if item.flawed]
        examples = [*parts[0], *parts[1]]
        lengths = torch.tensor([len(e.tokens) - e.review_start for e in examples])
        sums = [network.log_probs(part, vocabulary) for part in parts if part]
        means = torch.cat(sums) / lengths.to(network.device)
        leads = means[paired] - means[len(batch) :]
        contrast = F.softplus(-_LEAD_SCALE * leads).sum() / len(batch)
        return _LEAD_WEIGHT * contrast - means[: len(batch)].mean()

    return Objective(network.trainable, batches, loss, _LEARNING_RATE)
