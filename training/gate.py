"""Decides whether a new model may replace the active one."""

from dataclasses import dataclass

import pandas as pd

from generation.folder import ADAPTER, ModelFolder
from generation.gpt2.base import fetch_base, load_tokenizer
from generation.writer import Writer
from training.examples import scored_examples
from training.judge import Judge, obeys
from training.network import Network
from training.progress import Progress
from training.samples import spread_of_requests, write_all
from training.starters import read_starters

_TEXTS = 200
_ENOUGH_REAL_TEXTS = 50
_REQUESTS = 60
_MOST_EXTRA_LOSS = 0.03
_MOST_MOOD_LOST = 0.07  # two equal models differ by less than this on so few requests


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str


def loss_on(rows: pd.DataFrame, model: ModelFolder) -> float:
    """Nats per review token over GPT-2's whole vocabulary."""
    base = fetch_base(model.manifest.base)
    examples = scored_examples(load_tokenizer(base), rows, model.lexicon)
    return Network(base, model.path / ADAPTER).mean_loss(examples)


def gate(
    new: ModelFolder, active: ModelFolder, held_back: pd.DataFrame, progress: Progress
) -> Verdict:
    texts = held_back
    if len(texts) < _ENOUGH_REAL_TEXTS:
        texts = pd.concat([texts, read_starters(active)])
    if texts.empty:
        return Verdict(False, "there are no held-back rows to compare the two models on")
    progress("Gate: fluency", 0.0, "")
    before, after = (loss_on(texts.head(_TEXTS), model) for model in (active, new))
    progress("Gate: fluency", 1.0, "")
    fluency = f"loss on held-back reviews went from {before:.2f} to {after:.2f}"
    if not after <= before * (1 + _MOST_EXTRA_LOSS):
        return Verdict(False, fluency)

    judge = Judge.load(active.path)
    before, after = (_mood_accuracy(model, judge, progress) for model in (active, new))
    mood = f"mood accuracy went from {before:.0%} to {after:.0%}"
    return Verdict(after >= before - _MOST_MOOD_LOST, f"{fluency}; {mood}")


def _mood_accuracy(model: ModelFolder, judge: Judge, progress: Progress) -> float:
    requests = spread_of_requests(model.lexicon, _REQUESTS)
    reviews = write_all(Writer(model), requests, f"Gate: moods of {model.version}", progress)
    judged = judge.scores(review.text if review else "" for review in reviews)
    return sum(
        review is not None and obeys(score, review.sentiment, model.lexicon.scale)
        for review, score in zip(reviews, judged.tolist(), strict=True)
    ) / len(requests)
