"""Decides whether a new model may replace the active one. Its judge never steers or picks."""

import math
from dataclasses import dataclass, field

import pandas as pd
import torch

from generation.folder import ADAPTER, ModelFolder
from generation.gpt2.attribute import Heads
from generation.gpt2.base import fetch_base, load_tokenizer
from generation.options import Options
from generation.writer import Writer
from training.evaluation import measures
from training.examples import batched_by_length, scored_examples
from training.judge import Judge, obeys
from training.network import Network
from training.progress import Progress
from training.samples import spread_of_requests, write_all
from training.starters import read_starters

_TEXTS = 96
_ENOUGH_REAL_TEXTS = 50
_REQUESTS = 72
_MOST_EXTRA_LOSS = 0.03
_MOST_EXTRA_ERROR = 0.25
_MOST_VARIETY_LOST = 0.1
_MOST_SHARE_LOST = 0.02  # beyond what two equal models differ by on so few requests
_STANDARD_ERRORS = 1.65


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
    return pd.concat([real_reviews, read_starters(model)], ignore_index=True)


def gate(
    new: ModelFolder,
    active: ModelFolder,
    held_back: pd.DataFrame,
    progress: Progress,
    options: Options | None = None,
) -> Verdict:
    texts = fluency_texts(held_back, active).head(_TEXTS)
    if texts.empty:
        return Verdict(False, "there are no held-back rows to compare the two models on")
    progress("Gate: fluency", 0.0, "")
    (old_loss, old_error), (loss, error) = (_read(texts, model) for model in (active, new))
    progress("Gate: fluency", 1.0, "")
    fluency = f"loss on held-back reviews went from {old_loss:.2f} to {loss:.2f}"
    if not loss <= old_loss * (1 + _MOST_EXTRA_LOSS):
        return Verdict(False, fluency)
    if not error <= old_error * (1 + _MOST_EXTRA_ERROR):
        return Verdict(
            False, f"the attribute layer's error went from {old_error:.1f} to {error:.1f}"
        )

    judge = Judge.load(active.path)
    before = _write(active, judge, options, "Gate: the active model's reviews", progress)
    after = _write(new, judge, options, "Gate: the new model's reviews", progress)
    changes = {name: f"{name} went from {before[name]:.0%} to {after[name]:.0%}" for name in after}
    slipped = [
        n for n in ("mood accuracy", "guards' pass rate") if _has_slipped(before[n], after[n])
    ]
    if after["distinct trigrams"] < before["distinct trigrams"] * (1 - _MOST_VARIETY_LOST):
        slipped.append("distinct trigrams")
    if slipped:
        return Verdict(False, "; ".join(changes[name] for name in slipped))
    figures = {"mood_accuracy": after["mood accuracy"], "gate_loss": loss}
    return Verdict(True, "; ".join([fluency, *changes.values()]), figures)


def _has_slipped(before: float, after: float) -> bool:
    error = math.sqrt((before * (1 - before) + after * (1 - after)) / _REQUESTS)
    return after < before - _MOST_SHARE_LOST - _STANDARD_ERRORS * error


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


def _write(
    model: ModelFolder, judge: Judge, options: Options | None, stage: str, progress: Progress
) -> dict[str, float]:
    requests = spread_of_requests(model.lexicon, _REQUESTS)
    writer = Writer(model, options)
    reviews = [review for review in write_all(writer, requests, stage, progress) if review]
    texts = pd.DataFrame({"text": [review.text for review in reviews]})
    judged = judge.scores(texts["text"]).tolist() if reviews else []
    obeyed = (
        obeys(j, r.sentiment, model.lexicon.scale) for j, r in zip(judged, reviews, strict=True)
    )
    return {
        "mood accuracy": sum(obeyed) / len(requests),
        "distinct trigrams": measures.distinct_trigrams(texts) if reviews else 0.0,
        "guards' pass rate": writer.checked[True] / max(1, writer.checked.total()),
    }
