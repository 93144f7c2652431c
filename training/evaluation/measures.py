"""Measures that need no corpus. Each takes rows of `text`, `subject`, `score` and `sentiment`."""

import re

import pandas as pd

from generation.artifacts.catalogue import Catalogue, Sentiment
from generation.guards.checks import stutters
from generation.text.words import SENTENCE_END, words
from generation.wine.cliches import SUPERLATIVE
from training.evaluation.intervals import mean, share
from training.evaluation.judge import Judge, obeys


def mood_obeyed(
    rows: pd.DataFrame, judge: Judge, catalogue: Catalogue, mood: Sentiment | None = None
) -> float | None:
    rows = rows[rows["sentiment"] == mood] if mood else rows.dropna(subset="sentiment")
    if rows.empty:
        return None
    judged = zip(judge.scores(rows["text"]), rows["sentiment"], strict=True)
    return share(obeys(score, wanted, catalogue.scale) for score, wanted in judged)


def flawed(rows: pd.DataFrame, catalogue: Catalogue) -> float:
    """Names another subject (blends may), stutters, is unfinished, or shows a marker."""
    names = sorted(catalogue.subjects, key=len, reverse=True)
    any_subject = re.compile(rf"(?<!^)(?<![.!?] )\b(?:{'|'.join(map(re.escape, names))})\b")

    def is_flawed(text: str, subject: str) -> bool:
        others = [name for name in any_subject.findall(text) if name not in subject]
        return (
            (bool(others) and "blend" not in subject.lower())
            or stutters(text)
            or not SENTENCE_END.search(text)
            or bool(re.search(r"[<>|]", text))
        )

    return share(map(is_flawed, rows["text"], rows["subject"], strict=True))


def distinct_trigrams(rows: pd.DataFrame) -> float:
    said = map(words, rows["text"])
    trigrams = [three for w in said for three in zip(w, w[1:], w[2:], strict=False)]
    return len(set(trigrams)) / len(trigrams)


def superlatives(rows: pd.DataFrame) -> float:
    return share([bool(SUPERLATIVE.search(text)) for text in rows["text"]])


def mean_words(rows: pd.DataFrame) -> float:
    return mean([len(text.split()) for text in rows["text"]])
