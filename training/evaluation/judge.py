"""An outside opinion of a text's score: TF-IDF and ridge regression.

It shares nothing with steering or picking, which is what makes it fit to measure them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from generation.artifacts.catalogue import Scale, Sentiment

_FILE = "judge.safetensors"
_TERMS = HashingVectorizer(
    n_features=2**17, ngram_range=(1, 2), binary=True, alternate_sign=False, norm=None
)


@dataclass(frozen=True)
class Judge:
    rarity: NDArray[np.float16]
    weights: NDArray[np.float16]
    intercept: NDArray[np.float32]

    @classmethod
    def fit(cls, rows: pd.DataFrame, balanced: bool) -> Self:
        """If `balanced`, every score counts alike, however few its rows."""
        weighting, scores = TfidfTransformer(), rows["score"]
        weights = (
            len(rows) / scores.nunique() / scores.map(scores.value_counts()) if balanced else None
        )
        ridge = Ridge().fit(
            weighting.fit_transform(_TERMS.transform(rows["text"])), scores, weights
        )
        intercept = np.array([ridge.intercept_], np.float32)
        return cls(weighting.idf_.astype(np.float16), ridge.coef_.astype(np.float16), intercept)

    @classmethod
    def load(cls, folder: Path) -> Self:
        parts: dict[str, Any] = load_file(folder / _FILE)
        return cls(**parts)

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / _FILE)

    def scores(self, texts: Iterable[str]) -> NDArray[np.float64]:
        features = normalize(_TERMS.transform(texts).multiply(self.rarity.astype(np.float64)))
        return np.asarray(features @ self.weights.astype(np.float64) + self.intercept)


def obeys(judged: ArrayLike, wanted: Sentiment, scale: Scale) -> NDArray[np.bool_]:
    """For wine: 90 or more, 86 or less, or between them. Regression pulls scores toward the
    middle, so the bounds are the neutral band's and not the outer bands' own."""
    low, high = scale.moods["neutral"][0], scale.moods["neutral"][1] + 1
    least, most = {"negative": (-np.inf, low), "neutral": (low, high), "positive": (high, np.inf)}[
        wanted
    ]
    scores = np.asarray(judged)
    return np.asarray((least <= scores) & (scores <= most))
