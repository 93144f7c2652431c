"""Fits the attribute layer, and tabulates its score for each token."""

import random

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import Ridge, RidgeCV
from tokenizers import Tokenizer
from torch import Tensor

from generation.artifacts.lexicon import Lexicon
from generation.engines.gpt2.attribute import Heads
from training.core.examples import batched_by_length, encode, random_header
from training.core.network import Network
from training.core.progress import Progress, tracked

ROWS_NEEDED = 3000
_PRIOR_WEIGHT = 3.0


@torch.no_grad()
def fit_heads(
    network: Network,
    tokenizer: Tokenizer,
    rows: pd.DataFrame,
    lexicon: Lexicon,
    vocabulary: Tensor,
    progress: Progress,
) -> Heads:
    rows = _spread_over_scores(rows)
    rng = random.Random(0)
    # Under its own score, the layer would learn to read the header instead of the text.
    shuffled = rows.assign(score=rng.sample(rows["score"].tolist(), len(rows)))
    headers = [random_header(row, lexicon, rng) for row in shuffled.itertuples()]
    examples = encode(tokenizer, headers, rows["text"])
    score_of = dict(zip(map(id, examples), rows["score"], strict=True))

    embeddings = network.embeddings.cpu()  # [vocabulary, width]
    state_sums, seen = torch.zeros_like(embeddings), torch.zeros(len(embeddings))
    wholes, beginnings, scores = [], [], []
    batches = batched_by_length(examples, 16)
    for batch in tracked(batches, len(batches), "Attribute layer", progress):
        for example, states in zip(batch, network.hidden(batch)[1].cpu(), strict=True):
            states = states[example.review_start - 1 : len(example.tokens) - 1]  # [tokens, width]
            wholes.append(states.mean(0))
            # Steering asks about unfinished texts, so the layer has to have seen some.
            beginnings.append(states[: rng.randint(1, len(states))].mean(0))
            scores.append(score_of[id(example)])
            tokens = torch.tensor(example.tokens[example.review_start : -1])
            state_sums.index_add_(0, tokens, states[1:])
            seen.index_add_(0, tokens, torch.ones(len(tokens)))

    features = torch.stack(wholes + beginnings).double().numpy()  # [2 * rows, width]
    layer = RidgeCV(alphas=np.logspace(-1, 3, 9)).fit(features, scores * 2)
    errors = layer.predict(features[: len(scores)]) - scores
    weight, bias = torch.tensor(layer.coef_).float(), torch.tensor(layer.intercept_).float()
    return Heads(
        weight=weight,
        bias=bias,
        spread=torch.tensor(
            max(float(errors.std()), 0.02 * (lexicon.scale.high - lexicon.scale.low))
        ),
        token_scores=shrunk_token_scores(state_sums @ weight + bias * seen, seen, embeddings),
        vocabulary=vocabulary,
    )


def _spread_over_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A sample that favours the rare ends of the scale, where requests mostly aim."""
    weights = rows.groupby("score")["score"].transform("size") ** -0.5
    noise = np.random.default_rng(0).exponential(size=len(rows)) / weights.to_numpy()
    return rows.iloc[np.argsort(noise)[:ROWS_NEEDED]]


def shrunk_token_scores(sums: Tensor, seen: Tensor, embeddings: Tensor) -> Tensor:
    """[vocabulary]: each token's mean score. A rare one's is shrunk toward what its embedding
    predicts."""
    known = seen > 0
    similar = Ridge(alpha=10.0).fit(
        embeddings[known].numpy(), (sums / seen)[known].numpy(), seen[known].clamp(max=10).numpy()
    )
    prior = torch.from_numpy(similar.predict(embeddings.numpy())).float()
    return (sums + _PRIOR_WEIGHT * prior) / (seen + _PRIOR_WEIGHT)
