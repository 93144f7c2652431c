"""One workspace's palate: a taste that is fitted to its votes alone, with no retraining."""

import numpy as np
import pandas as pd

from generation.artifacts.taste import Taste, features
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.request.feedback import Palate
from training.votes.taste import centred, fit_taste, in_words, reason_to_doubt, with_favourites

_LEAST_SUPPORT = 1.65  # standard errors: voters who are indifferent reach it one time in twenty


def fit_palate(rows: pd.DataFrame, naive_bayes: NaiveBayes) -> Palate:
    if doubt := reason_to_doubt(rows, Taste()):
        return Palate(about=doubt)
    if not (weights := _shared(fit_taste(rows).weights, rows)):
        return Palate(about="each pattern in the votes comes from one person alone")
    taste = with_favourites(centred(weights, rows), rows, naive_bayes)
    return Palate(taste=taste, about=in_words(taste, rows))


def _shared(weights: dict[str, float], rows: pd.DataFrame) -> dict[str, float]:
    """Those that the votes still bear out without any one voter. A workspace has so few voters
    that one of them could otherwise add a liking of their own to everyone's."""
    found = pd.DataFrame(map(features, rows["text"]), columns=list(weights)).fillna(0.0)
    support = np.full(len(weights), np.inf)
    for _, votes in pd.DataFrame(rows["votes_without_each"].tolist()).items():
        with np.errstate(invalid="ignore", divide="ignore"):  # the others' votes may be all alike
            correlation = found.corrwith(votes).fillna(0.0).to_numpy()
        support = np.minimum(support, correlation * np.sign([*weights.values()]) * len(rows) ** 0.5)
    kept = support >= _LEAST_SUPPORT
    return {name: weights[name] for name in found.columns[kept]}
