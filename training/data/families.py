"""Sorts rows into families (for wine: red, white, rosé...), so rare subjects have relatives."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import ComplementNB

from generation.artifacts.catalogue import Catalogue
from training.data.presets import Preset


def families(rows: pd.DataFrame, preset: Preset, known: Catalogue | None = None) -> pd.Series:
    """Each row's family, or None. It is per row, since some Pinot Noir is rosé or sparkling."""
    label = rows["subject"] + " " + rows["origin"].str.join(" ")
    for column in rows.columns.intersection(preset.labels):
        label += " " + rows[column].fillna("").astype(str)

    family = pd.Series(None, index=rows.index, dtype=object)
    for name, hint in preset.families.items():
        sure = label.str.contains(rf"\b(?:{hint.label})\b", case=False)
        if hint.text:
            sure |= rows["text"].str.contains(rf"\b(?:{hint.text})\b", case=False)
        family[sure & family.isna()] = name

    if known:
        family = family.fillna(
            rows["subject"].map({n: s.family for n, s in known.subjects.items()})
        )

    unsure = family.isna()
    if unsure.any() and family.nunique() > 1:
        features = TfidfVectorizer(binary=True).fit_transform(rows["text"])
        model = ComplementNB().fit(features[~unsure.to_numpy()], family[~unsure])
        evidence = pd.DataFrame(
            model.predict_log_proba(features[unsure.to_numpy()]),
            index=rows.index[unsure],
            columns=model.classes_,
        )
        # One review can mislead; all of a subject's reviews together rarely do.
        family[unsure] = evidence.groupby(rows["subject"]).transform("mean").idxmax(axis=1)
    return family.where(family.notna(), None)
