"""Fits the table that blind rounds are checked with, and lists the names that they hide."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from generation.text.keys import listed
from generation.text.words import WORD, fold, starts_sentence, words
from generation.wine.masking import masked
from generation.wine.names import is_grape, synonyms
from generation.wine.tables import GrapeClues, typed_table

_REVIEWS_OF_A_GRAPE = 450  # a model writes a rarer one too much like its family
_REVIEWS_WITH_A_WORD, _USES_OF_A_NAME = 10, 3
_LEAST_WEIGHT = 0.1
_ALIKE = 3


def name_words(texts: Iterable[str], names: Iterable[str]) -> list[str]:
    """Folded words that reviews mostly spell with a capital, such as `Burgundian`, and the words
    of these names and of their nicknames, unless reviews mostly spell those without one."""
    capitals, lower = Counter[str](), Counter[str]()
    for text in texts:
        for word in WORD.finditer(text):
            if word[0].islower():
                lower[fold(word[0])] += 1
            elif not starts_sentence(text[: word.start()]):
                capitals[fold(word[0].removesuffix("'s"))] += 1
    typed = typed_table("names")
    grapes = listed(
        ", ".join([*typed["synonyms"], *typed["varieties"], *typed["varieties"].values()])
    )
    places = listed(", ".join(typed["places"].values()))
    named = (*names, *places, *grapes, *(f"{grape}s" for grape in grapes))
    candidates = {fold(word) for name in named for word in WORD.findall(name)}
    candidates |= {word for word, uses in capitals.items() if uses >= _USES_OF_A_NAME}
    return sorted(w for w in candidates if capitals[w] >= lower[w] and len(w) > 1)


def fit_clues(rows: pd.DataFrame, names: Iterable[str]) -> dict[str, GrapeClues]:
    """For each colour, a logistic regression on which words a review has, with its names hidden
    and every grape as likely as the next."""
    hidden, found = frozenset(names), {}
    rows = rows.assign(grape=rows["subject"].map(lambda name: synonyms(name)[0]))
    for family in ("red", "white"):
        some = rows[rows["family"] == family]
        counts = some["grape"].value_counts()
        grapes = [g for g in map(str, counts.index[counts >= _REVIEWS_OF_A_GRAPE]) if is_grape(g)]
        if len(grapes) <= _ALIKE:
            continue
        some = some[some["grape"].isin(grapes)]
        terms = CountVectorizer(analyzer=words, binary=True, min_df=_REVIEWS_WITH_A_WORD)
        table = terms.fit_transform(masked(text, hidden) for text in some["text"])
        model = LogisticRegression(alpha=10.0, class_weight="balanced", max_iter=300)
        odds = model.fit(table, some["grape"]).predict_proba(table)
        taken_for = pd.DataFrame(odds, some["grape"], model.classes_).groupby(level=0).mean()
        confusion = taken_for + taken_for.T
        for grape, bias, row in zip(model.classes_, model.intercept_, model.coef_, strict=True):
            weights = pd.Series(np.round(row, 2), terms.get_feature_names_out())
            found[grape] = GrapeClues(
                family=family,
                alike=confusion[grape].drop(grape).nlargest(_ALIKE).index.tolist(),
                bias=round(float(bias), 2),
                weights={str(w): v for w, v in weights.items() if abs(v) >= _LEAST_WEIGHT},
            )
    return found
