"""The critic against two baselines: a TF-IDF ridge model, and a bidirectional GRU."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from generation.artifacts.folder import ModelFolder
from generation.engines.critic.critic import Critic
from generation.engines.critic.reader import UNKNOWN, Reader, of_equal_length, tokens_of
from generation.engines.gpt2.base import fetch_base
from training.core.loop import Schedule, fit
from training.core.progress import Progress
from training.evaluation.judge import Judge
from training.evaluation.tables import Row
from training.parts.critic import Scored, commonest_words, reading_objective
from training.parts.embeddings import from_glove, from_gpt2

_UNITS = 50
_MOST_PASSES = 8


class _Baseline(nn.Module):
    """Frozen embeddings, 50 units each way, max-pooling, and one output for each band."""

    def __init__(self, vectors: Tensor, bands: int) -> None:
        super().__init__()
        self.reader = Reader(len(vectors), vectors.shape[1], _UNITS, "GRU")
        self.reader.words.weight.requires_grad_(False).copy_(F.pad(vectors, (0, 0, 1, 0)))
        self.output = nn.Linear(2 * _UNITS, bands)

    def forward(self, tokens: Tensor) -> Tensor:
        """From [rows, length] to [rows, bands]."""
        logits: Tensor = self.output(self.reader(tokens).amax(1))
        return logits


def compare_critics(
    model: ModelFolder,
    rows: pd.DataFrame,
    test: pd.DataFrame,
    glove: Path | None,
    progress: Progress,
) -> list[Row]:
    critic = Critic.of(model, "critic")
    bands = list(critic.about.bands)
    truth = test["score"].map(critic.band)

    def measured(name: str, points: list[float]) -> Row:
        right = truth == [critic.band(max(guess, critic.about.low)) for guess in points]
        error = (test["score"] - points).abs().mean()
        return {"critic": name, "right band": float(right.mean()), "mean error": float(error)}

    rows = rows.assign(band=rows["score"].map(critic.band).map(bands.index))
    guesses = _baseline_bands(model, rows, list(test["text"]), len(bands), glove, progress)
    return [
        measured("the critic", [verdict.points for verdict in critic.judge(list(test["text"]))]),
        measured("TF-IDF ridge", Judge.load(model.path).scores(test["text"]).tolist()),
        {
            "critic": "bidirectional GRU",
            "right band": float((truth == [bands[guess] for guess in guesses]).mean()),
            "mean error": None,
        },
    ]


def _baseline_bands(
    model: ModelFolder,
    rows: pd.DataFrame,
    texts: list[str],
    bands: int,
    glove: Path | None,
    progress: Progress,
) -> list[int]:
    words = list(commonest_words([tokens_of(text) for text in rows["text"]]))
    numbers = {word: number for number, word in enumerate(words, start=1)}
    vectors = (
        from_glove(words, glove) if glove else from_gpt2(words, fetch_base(model.manifest.base))
    )
    torch.manual_seed(0)
    network = _Baseline(0.5 * vectors / vectors.std(), bands)

    def number(text: str) -> list[int]:
        return [numbers.get(token, UNKNOWN) for token in tokens_of(text)]

    # The root of the balanced class weights: in full, they give up accuracy for the rarest band.
    weights = np.sqrt(len(rows) / bands / rows["band"].map(rows["band"].value_counts()))
    examples = list(map(Scored, map(number, rows["text"]), rows["band"], weights, strict=True))
    objective = reading_objective(
        network,
        [example for place, example in enumerate(examples) if place % 20],
        examples[::20],
        lambda logits, wanted: F.cross_entropy(logits, wanted, reduction="none"),
        3e-3,
    )
    with tempfile.TemporaryDirectory() as scratch:
        fit(objective, Schedule(_MOST_PASSES), Path(scratch, "checkpoint"), "The GRU", progress)
    said, guesses = [number(text) for text in texts], torch.zeros(len(texts), dtype=torch.long)
    for places in of_equal_length(said, 128):
        guesses[places] = network.cpu().eval()(torch.tensor([said[p] for p in places])).argmax(1)
    return guesses.tolist()
