"""Fits a crowd's taste, and tests whether there is one. It takes a second, so it comes first."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import mannwhitneyu
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from generation.artifacts.catalogue import SENTIMENTS, Scale
from generation.artifacts.taste import FAVOURITE, Taste, features, stem
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.request.feedback import LIKED, Feedback
from generation.text.words import FUNCTION_WORDS, words

_FOLDS = 5
_CHANCE = 0.003  # folds share rows, so votes at random pass about one time in fifty
_CHANCE_WITHOUT_THE_BUSIEST = 0.01
_LEAST_MATCHED = 0.1  # a mood with nothing on the other side still counts for a little
_MOST_NAMED = 6
_CIRCUMSTANCES = ("sentiment", "family", "engine")


def as_rows(feedback: Feedback, scale: Scale) -> pd.DataFrame:
    rows = pd.DataFrame([review.model_dump() for review in feedback.reviews])
    return rows.assign(liked=rows["votes"] >= LIKED, sentiment=rows["score"].map(scale.sentiment))


def fit_taste(rows: pd.DataFrame) -> Taste:
    """What was asked for is fitted too, and then dropped: a crowd that enjoys harsh reviews must
    not make kind ones harsher. A duel's note is described by how it differs from its rival, as in
    the Bradley-Terry model, so what the two share is neither liked nor disliked."""
    described = [
        features(row["text"]) | {f"={name} {row[name]}": 3.0 for name in _CIRCUMSTANCES}
        for row in rows.to_dict("records")
    ]
    terms = DictVectorizer()
    rival = rivals(rows)
    table = terms.fit_transform(
        _less(own, described[rival[n]]) if n in rival else own for n, own in enumerate(described)
    )
    table.indices, table.indptr = table.indices.astype(np.int32), table.indptr.astype(np.int32)
    # Sparse, since a taste is a few things among thousands of words.
    model = LogisticRegression(alpha=2.0, l1_ratio=1, solver="newton-cd")
    model.fit(table, rows["liked"], _balanced(rows))
    weights = dict(zip(terms.feature_names_, model.coef_[0].tolist(), strict=True))
    return centred({n: round(w, 3) for n, w in weights.items() if w and n[0] != "="}, rows)


def rivals(rows: pd.DataFrame) -> dict[int, int]:
    """By position: for each note of a duel, the other, if that is among these rows."""
    pairs = ([*map(int, pair)] for pair in rows.groupby("pair").indices.values() if len(pair) == 2)
    return {one: other for pair in pairs for one, other in (pair, pair[::-1])}


def _less(own: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    return {name: own.get(name, 0.0) - other.get(name, 0.0) for name in own | other}


def centred(weights: dict[str, float], rows: pd.DataFrame) -> Taste:
    """With even odds halfway between the liked reviews and the rest."""
    odds = rows["text"].map(Taste(weights=weights).log_odds).groupby(rows["liked"]).mean()
    return Taste(weights=weights, intercept=-float(odds.mean()))


def with_favourites(taste: Taste, rows: pd.DataFrame, naive_bayes: NaiveBayes) -> Taste:
    shares = _shares(rows["text"][rows["liked"]])
    liked = {word: share for word, share in shares.items() if taste.weight(word) >= FAVOURITE}
    suits = {mood: {w: round(naive_bayes.suits(w, mood), 3) for w in liked} for mood in SENTIMENTS}
    return taste.model_copy(update={"favourites": liked, "suits": suits})


def in_words(taste: Taste, rows: pd.DataFrame) -> str:
    """For an admin, who should know what was learned."""
    uses = Counter(word for text in rows["text"] for word in words(text))
    spelt = {stem(word): word for word, _ in reversed(uses.most_common())}
    sides: dict[str, list[str]] = {"like": [], "dislike": []}
    for name, weight in sorted(taste.weights.items(), key=lambda w: -abs(w[1]))[:_MOST_NAMED]:
        if name[0] != "#" and abs(weight) >= FAVOURITE:
            said = " ".join(spelt[part] for part in name.removeprefix("^ ").split(" "))
            side = sides["like" if weight > 0 else "dislike"]
            side.append(f"opening with “{said}”" if name[0] == "^" else f"“{said}”")
    if abs(taste.length) >= FAVOURITE:
        sides["like"].append("longer reviews" if taste.length > 0 else "shorter reviews")
    found = " and ".join(f"{side} {', '.join(what)}" for side, what in sides.items() if what)
    return f"people {found}" if found else "people have slight leanings, and no clear favourite"


def _shares(texts: pd.Series[str]) -> dict[str, float]:
    """Of the texts that have each word, commonest first."""
    having = Counter(w for text in texts for w in sorted(set(words(text)) - FUNCTION_WORDS))
    return {word: round(count / len(texts), 3) for word, count in having.most_common()}


def _balanced(rows: pd.DataFrame) -> pd.Series[float]:
    """A thumb says more than silence does, and the liked weigh as much in all as the rest."""
    votes = rows["votes"]
    # A capped voter's 👍 falls short of a liking, but it is no dislike either.
    said = (0.5 + votes.abs().clip(upper=2)).mask(~rows["liked"] & (votes > 0), 0.5 - votes / 2)
    weight = rows["weight"] * said
    return weight / weight.groupby(rows["liked"]).transform("sum") * len(rows) / 2


def mood_matched(rows: pd.DataFrame) -> pd.Series[float]:
    """Weights that give the liked and the rest the same mix of moods, so that learning to tell
    them apart teaches no mood."""
    weight = _balanced(rows)
    sides = weight.groupby([rows["sentiment"], rows["liked"]]).transform("sum")
    others = weight.groupby(rows["sentiment"]).transform("sum") - sides
    return weight * ((others / sides) ** 0.5).clip(lower=_LEAST_MATCHED)


def reason_to_doubt(rows: pd.DataFrame, known: Taste) -> str | None:
    """Each review is predicted by a taste that was fitted without it, and without its rival."""
    if min(rows["liked"].sum(), (~rows["liked"]).sum()) < _FOLDS:
        return "the votes do not tell liked reviews from the others: nearly all are alike"
    predicted = pd.Series(0.0, rows.index)
    folds, splitter = np.zeros(len(rows)), StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    for fold, (_, held) in enumerate(splitter.split(rows, rows["liked"])):
        folds[held] = fold
    for one, other in rivals(rows).items():
        folds[one] = folds[other]
    for held in (folds == fold for fold in set(folds)):
        predicted[held] = rows["text"][held].map(fit_taste(rows[~held]).log_odds)
    if _ranking(predicted, rows["liked"])[1] > _CHANCE:
        return "the votes follow no pattern in the wording that I can tell from chance"
    if _ranking(predicted, rows["votes_of_the_rest"] >= LIKED)[1] > _CHANCE_WITHOUT_THE_BUSIEST:
        return "the pattern in the votes comes from one person alone"
    new = rows[rows["is_new"]]
    if agreement(predicted[new.index], new) <= agreement(new["text"].map(known.log_odds), new):
        return "the active model already predicts these votes as well as a new one would"
    return None


def agreement(predicted: ArrayLike, rows: pd.DataFrame) -> float:
    """How often a liked review is ranked above another."""
    return _ranking(predicted, rows["liked"])[0]


def _ranking(predicted: ArrayLike, liked: ArrayLike) -> tuple[float, float]:
    """The area under the ROC curve, and its one-sided p-value."""
    scores, chosen = np.asarray(predicted), np.asarray(liked)
    if chosen.all() or not chosen.any() or not np.ptp(scores):
        return 0.5, 1.0
    test = mannwhitneyu(scores[chosen], scores[~chosen], alternative="greater")
    return float(test.statistic / (chosen.sum() * (~chosen).sum())), float(test.pvalue)
