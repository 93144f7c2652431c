"""Trains the critic: its linear model, its readers, and its sense of what a review sounds like."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge
from torch import Tensor, nn

from generation.artifacts.folder import ModelFolder
from generation.engines.critic.critic import TERMS, Critic, Description, terms_of
from generation.engines.critic.reader import (
    UNKNOWN,
    Scorer,
    of_equal_length,
    relative_length,
    tokens_of,
)
from generation.engines.devices import best_device
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from training.core.loop import Objective
from training.core.precision import fast_precision
from training.data.presets import Preset
from training.gate.retention import Error, probes, scoring_errors
from training.parts.context import PartContext, Trained
from training.parts.embeddings import from_gpt2, narrowed

_WORDS = 8000
_READERS = 2
_BATCH_SIZE = 64
_MOST_UNRECOGNISED = 0.05


class Scored(NamedTuple):
    tokens: list[int]
    target: float
    weight: float


def commonest_words(said: Sequence[list[str]]) -> Counter[str]:
    return Counter(dict(Counter(word for words in said for word in words).most_common(_WORDS)))


def train_critic(context: PartContext) -> Trained:
    scores, scale = context.rows["score"], context.preset.scale
    said = [tokens_of(text) for text in context.rows["text"]]
    uses, base = commonest_words(said), fetch_base(context.model.manifest.base)
    critic = Critic(
        Description(
            words=list(uses),
            readers=_READERS,
            mean=scores.mean(),
            deviation=scores.std() or 1.0,
            low=scale.low,
            high=scale.high,
            bands=context.preset.bands or {mood: low for mood, (low, _) in scale.moods.items()},
        )
    )

    def scored(rows: pd.DataFrame) -> list[Scored]:
        numbers = (critic.number(tokens_of(text)) for text in rows["text"])
        targets = (rows["score"] - critic.about.mean) / critic.about.deviation
        return list(
            map(Scored, numbers, targets, _weights(rows["score"], context.preset), strict=True)
        )

    examples, held_back = scored(context.rows), scored(context.held_back)
    critic.linear.copy_(torch.from_numpy(_fit_linear(said, examples)))
    critic.typical.copy_(_typical(uses, base))
    vectors = narrowed(from_gpt2(critic.about.words, base), Scorer.WIDTH)
    for number, scorer in enumerate(critic.readers, start=1):
        assert isinstance(scorer, Scorer)
        scorer.reader.words.weight.data = F.pad(0.3 * vectors / vectors.std(), (0, 0, 1, 0))
        objective = reading_objective(scorer, examples, held_back, _huber, 4e-3, seed=number)
        context.fit(objective, f"Reader {number}", passes=5, share=1 / _READERS)

    def held_back_error(model: ModelFolder) -> float:
        points = _points(Critic.of(model, "critic"), list(context.held_back["text"]))
        return float((context.held_back["score"] - points).abs().mean())

    return Trained(critic, held_back_error, _retention)


def _points(critic: Critic, texts: list[str]) -> list[float]:
    return [opinion.points for opinion in critic.judge(texts)]


def _retention(old: ModelFolder, new: ModelFolder) -> list[Error]:
    critics, samples = [Critic.of(model, "critic") for model in (old, new)], probes(old)
    texts = [text for rows in samples.values() for text in rows["text"]]
    before, after = (
        sum(not opinion.is_tasting_note for opinion in critic.judge(texts)) / max(1, len(texts))
        for critic in critics
    )
    scorers = partial(_points, critics[0]), partial(_points, critics[1])
    return [
        *scoring_errors(*scorers, samples, old.lexicon.scale),
        Error("the share of reviews not recognised as such", before, after, _MOST_UNRECOGNISED),
    ]


def reading_objective(
    network: nn.Module,
    examples: list[Scored],
    held_back: list[Scored],
    losses: Callable[[Tensor, Tensor], Tensor],
    rate: float,
    seed: int = 0,
) -> Objective[Scored]:
    device = best_device()
    network.to(device)

    def batches(items: list[Scored], number: int) -> list[list[Scored]]:
        rng = random.Random(1000 * seed + number)
        items = rng.sample(items, len(items))
        places = of_equal_length((item.tokens for item in items), _BATCH_SIZE)
        return [[items[place] for place in batch] for batch in rng.sample(places, len(places))]

    def total(batch: Sequence[Scored], training: bool) -> Tensor:
        tokens, targets, weights = (  # [rows, length], [rows], [rows]
            torch.tensor(c, device=device) for c in zip(*batch, strict=True)
        )
        with fast_precision(device):
            outputs = network.train(training)(tokens)
        return (losses(outputs.float(), targets) * weights).sum()

    @torch.no_grad()
    def validation_loss() -> float:
        return sum(float(total(batch, False)) for batch in batches(held_back, 0)) / len(held_back)

    return Objective(
        {name: weight for name, weight in network.named_parameters() if weight.requires_grad},
        lambda number: batches(examples, number),
        lambda batch, _: total(batch, True) / _BATCH_SIZE,
        rate,
        validation_loss,
        steps_between_checks=max(len(batches(examples, 0)), 50),
    )


def _huber(opinions: Tensor, targets: Tensor) -> Tensor:
    return F.smooth_l1_loss(opinions, targets.float(), reduction="none", beta=0.5)


def _weights(scores: pd.Series[int], preset: Preset) -> list[float]:
    """Reweights a lopsided corpus toward the spread of scores that its preset gives."""
    if not preset.spread:
        return [1.0] * len(scores)
    wild = np.array(preset.spread)[scores - preset.scale.low] / sum(preset.spread)
    return list((wild / scores.map(scores.value_counts(normalize=True))).clip(0.3, 2))


def _fit_linear(said: Sequence[list[str]], examples: list[Scored]) -> NDArray[np.float64]:
    terms = [list(terms_of(tokens)) for tokens in said]
    counts = np.array([len(found) for found in terms])
    layout = np.concatenate(terms), np.append(0, counts.cumsum())
    table = sparse.csr_matrix((np.repeat(counts**-0.5, counts), *layout), (len(said), TERMS))
    uses = table.getnnz(0)
    rarity = (uses > 1) * np.sqrt(np.log((len(said) + 1) / (uses + 1)) / 5)
    lengths = np.array([[relative_length(len(tokens))] for tokens in said])
    features = sparse.hstack([table @ sparse.diags(rarity), lengths], "csr")
    ridge = Ridge().fit(features, [e.target for e in examples], [e.weight for e in examples])
    return np.append(ridge.coef_ * np.append(rarity, 1), ridge.intercept_)


def _typical(uses: Counter[str], base: Path) -> Tensor:
    """[1 + words]: the log of how much commoner each word is in the corpus than in English.
    GPT-2's tokens are numbered from the commonest down, so Zipf's law gives the latter."""
    typical = torch.zeros(1 + len(uses))
    typical[UNKNOWN], total = -1.0, uses.total()
    spelt = load_tokenizer(base).encode_batch_fast([f" {word}" for word in uses])
    for number, (count, word) in enumerate(zip(uses.values(), spelt, strict=True), start=1):
        rank = max(word.ids[0] - 255, 2) if len(word.ids) == 1 else 100_000
        typical[number] = min(max(math.log(count / total * rank / 0.2), -3), 4)
    return typical
