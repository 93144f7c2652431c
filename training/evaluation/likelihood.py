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
from training.core.progress import Progress, tracked
from training.evaluation.intervals import Estimate, mean


class Fit(NamedTuple):
    loss: Estimate
    """Nats per review token, over GPT-2's whole vocabulary."""
    error: float
    """The attribute layer's mean error in points, over the rows that have a score."""


def loss_on(
    rows: pd.DataFrame, model: ModelFolder, progress: Progress = lambda *_: None
) -> Estimate:
    return fit_on(rows, model, progress).loss


@torch.no_grad()
def fit_on(rows: pd.DataFrame, model: ModelFolder, progress: Progress = lambda *_: None) -> Fit:
    base = fetch_base(model.manifest.base)
    examples = scored_examples(load_tokenizer(base), rows, model.lexicon)
    score_of = dict(zip(map(id, examples), rows["score"], strict=True))
    network = Network(base, model.path / ADAPTER)
    heads, losses, errors = Heads.load(model.path, network.device), [], []
    batches, lengths = list(batched_by_length(examples, 16)), []
    for batch in tracked(batches, len(batches), "Loss", progress):
        _, states, in_review = read = network.hidden(batch)
        by_token, row = network.token_losses(*read)
        losses += row.cpu().bincount(by_token.cpu().double(), len(batch)).tolist()
        lengths += in_review.sum(1).tolist()
        guesses = (heads.score(states) * in_review).sum(1) / in_review.sum(1)  # [rows]
        scores = (score_of[id(example)] for example in batch)
        errors += [abs(g - s) for g, s in zip(guesses.tolist(), scores, strict=True) if pd.notna(s)]
    return Fit(mean(losses, lengths), sum(errors) / len(errors) if errors else math.nan)
