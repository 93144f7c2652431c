"""How well a model's GPT-2 predicts some reviews, and how well its attribute layer scores them."""

import math
from typing import NamedTuple

import pandas as pd
import torch

from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from training.core.examples import batched_by_length, scored_examples
from training.core.network import Network


class Fit(NamedTuple):
    loss: float
    """Nats per review token, over GPT-2's whole vocabulary."""
    error: float
    """The attribute layer's mean error in points, over the rows that have a score."""


def loss_on(rows: pd.DataFrame, model: ModelFolder) -> float:
    return fit_on(rows, model).loss


@torch.no_grad()
def fit_on(rows: pd.DataFrame, model: ModelFolder) -> Fit:
    base = fetch_base(model.manifest.base)
    examples = scored_examples(load_tokenizer(base), rows, model.lexicon)
    score_of = dict(zip(map(id, examples), rows["score"], strict=True))
    network = Network(base, model.path / ADAPTER)
    heads, losses, errors = Heads.load(model.path, network.device), [], []
    for batch in batched_by_length(examples, 16):
        _, states, in_review = read = network.hidden(batch)
        losses.append(network.token_losses(*read)[0])
        guesses = (heads.score(states) * in_review).sum(1) / in_review.sum(1)  # [rows]
        scores = (score_of[id(example)] for example in batch)
        errors += [abs(g - s) for g, s in zip(guesses.tolist(), scores, strict=True) if pd.notna(s)]
    return Fit(float(torch.cat(losses).mean()), sum(errors) / len(errors) if errors else math.nan)
