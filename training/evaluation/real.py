"""Measures that compare texts with a corpus. None of them is used in writing."""

from collections.abc import Hashable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from generation.text.words import fold, words
from training.data.corpus import train_and_validation
from training.data.families import families
from training.data.importing import read_rows
from training.data.presets import Preset
from training.evaluation.intervals import share

_COPIED_RUN = 16
_FOLDS = 5
_ROWS_FOR_A_VOICE = 800


class RealReviews:
    """Each measure takes rows with the columns `text`, `subject`, `score`, `family`, `author`."""

    def __init__(self, corpus: pd.DataFrame, test: Path | None, preset: Preset) -> None:
        self.training, self.held_out = train_and_validation(corpus, preset)
        if test:
            self.held_out = read_rows(test, preset)
        together = pd.concat([self.training, self.held_out], ignore_index=True)
        family = families(together, preset).to_numpy()
        self.training = self.training.assign(family=family[: len(self.training)])
        self.held_out = self.held_out.assign(family=family[len(self.training) :])

    @cached_property
    def authors(self) -> list[str]:
        counts = self.training["author"].value_counts()
        return list(counts.index[counts >= _ROWS_FOR_A_VOICE])

    @cached_property
    def _family_classifier(self) -> Pipeline | None:
        return self._classifier("family", list(self.training["family"].value_counts().index[:2]))

    @cached_property
    def _author_classifier(self) -> Pipeline | None:
        return self._classifier("author", self.authors)

    @cached_property
    def _words(self) -> set[str]:
        return {word for text in self.training["text"] for word in words(text)}

    def right_family(self, rows: pd.DataFrame) -> float | None:
        """Between the two largest families: for wine, red and white."""
        return _accuracy(self._family_classifier, rows, "family")

    def right_author(self, rows: pd.DataFrame) -> float | None:
        return _accuracy(self._author_classifier, rows, "author")

    def has_new_word(self, rows: pd.DataFrame) -> float:
        return share(not self._words.issuperset(words(text)) for text in rows["text"])

    def copied(self, rows: pd.DataFrame) -> float:
        runs = [_runs(text) for text in rows["text"]]
        wanted = set().union(*runs)
        found = {run for text in self.training["text"] for run in _runs(text) & wanted}
        return share(not found.isdisjoint(mine) for mine in runs)

    def detected(self, rows: pd.DataFrame) -> float | None:
        """Cross-validated, against one real review each of the same subject and nearest score."""
        if not _FOLDS <= len(rows) <= len(self.training):
            return None
        pool = self.training.sample(frac=1, random_state=0)
        twins: list[Hashable] = []
        for subject, score in zip(rows["subject"], rows["score"], strict=True):
            distance = (pool["score"] - score).abs() + 100 * (pool["subject"] != subject)
            twin = distance.mask(pool.index.isin(twins), np.inf).idxmin()
            twins.append(twin)
        texts = [*rows["text"], *pool.loc[twins, "text"]]
        detector = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
        folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
        labels = [0] * len(rows) + [1] * len(rows)
        guesses = cross_val_predict(detector, texts, labels, cv=folds)
        return share(guesses == labels)

    def _classifier(self, column: str, classes: list[str]) -> Pipeline | None:
        if len(classes) < 2:
            return None
        rows = self.training[self.training[column].isin(classes)]
        terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        model = make_pipeline(terms, LinearSVC(class_weight="balanced", random_state=0))
        return model.fit(rows["text"], rows[column])


def _accuracy(classifier: Pipeline | None, rows: pd.DataFrame, column: str) -> float | None:
    if not classifier or (rows := rows[rows[column].isin(classifier.classes_)]).empty:
        return None
    return share(classifier.predict(rows["text"]) == rows[column])


def _runs(text: str) -> set[str]:
    said = fold(text).split()
    return {" ".join(said[n : n + _COPIED_RUN]) for n in range(len(said) - _COPIED_RUN + 1)}
