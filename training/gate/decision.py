"""Decides whether a new model may replace the active one. Its judge never steers or picks."""

from dataclasses import dataclass, field

import pandas as pd
import torch

from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from generation.options import Options
from generation.writer.writer import Writer
from training.core.examples import batched_by_length, scored_examples
from training.core.network import Network
from training.core.progress import Progress
from training.evaluation.judge import Judge
from training.evaluation.synthetic import read_synthetic
from training.gate.writing import compare_writing

_TEXTS = 96
_ENOUGH_REAL_TEXTS = 50
_MOST_EXTRA_LOSS = 0.03
_MOST_EXTRA_ERROR = 0.25


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    figures: dict[str, float] = field(default_factory=dict)


def loss_on(rows: pd.DataFrame, model: ModelFolder) -> float:
    """Nats per review token over GPT-2's whole vocabulary."""
    return _read(rows, model)[0]


def fluency_texts(real_reviews: pd.DataFrame, model: ModelFolder) -> pd.DataFrame:
    if len(real_reviews) >= _ENOUGH_REAL_TEXTS:
        return real_reviews
    return pd.concat([real_reviews, read_synthetic(model)], ignore_index=True)


def gate(
    new: ModelFolder,
    old: ModelFolder,
    held_back: pd.DataFrame,
    progress: Progress,
    options: Options | None = None,
    seed: int = 0,
) -> Verdict:
    texts = fluency_texts(held_back, old).head(_TEXTS)
    if texts.empty:
        return Verdict(False, "there are no held-back rows to compare the two models on")
    progress("Gate: fluency", 0.0, "")
    (old_loss, old_error), (loss, error) = (_read(texts, model) for model in (old, new))
    progress("Gate: fluency", 1.0, "")
    fluency = f"loss on held-back reviews went from {old_loss:.2f} to {loss:.2f}"
    if not loss <= old_loss * (1 + _MOST_EXTRA_LOSS):
        return Verdict(False, fluency)
    if not error <= old_error * (1 + _MOST_EXTRA_ERROR):
        return Verdict(
            False, f"the attribute layer's error went from {old_error:.1f} to {error:.1f}"
        )

    judge, writers = Judge.load(old.path), [Writer(model, options) for model in (old, new)]
    mood, *others = compare_writing(writers, "gpt2", judge, seed, progress)
    slipped = [str(change) for change in (mood, *others) if change.has_slipped]
    if new.manifest.from_votes and not slipped:  # another corpus's chain is not comparable
        markov = compare_writing(writers, "markov", judge, seed, progress)
        slipped = [f"the Markov sommelier's {change}" for change in markov if change.has_slipped]
    if slipped:
        return Verdict(False, "; ".join(slipped))
    figures = {"mood_accuracy": mood.after, "gate_loss": loss}
    return Verdict(True, "; ".join([fluency, *map(str, (mood, *others))]), figures)


@torch.no_grad()
def _read(rows: pd.DataFrame, model: ModelFolder) -> tuple[float, float]:
    """The loss, and the attribute layer's mean error in points."""
    base = fetch_base(model.manifest.base)
    examples = scored_examples(load_tokenizer(base), rows, model.lexicon)
    score_of = dict(zip(map(id, examples), rows["score"], strict=True))
    network = Network(base, model.path / ADAPTER)
    heads, losses, errors = Heads.load(model.path, network.device), [], []
    for batch in batched_by_length(examples, 16):
        _, states, in_review = read = network.hidden(batch)
        losses.append(network.token_losses(*read)[0])
        judged = (heads.score(states) * in_review).sum(1) / in_review.sum(1)
        errors += [
            abs(j - (score_of[id(e)] or j)) for j, e in zip(judged.tolist(), batch, strict=True)
        ]
    return float(torch.cat(losses).mean()), sum(errors) / len(errors)
