"""Fits a dial to labelled texts: logistic regression on which words each one has."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from generation.dials.dial import LONGEST_WORD, Dial, as_name
from generation.dials.store import StoredDial
from generation.errors import SommelierError
from generation.guards.abuse import is_abusive
from generation.request.tasks import LONGEST_TYPED_TEXT
from generation.text.words import fold, words

_FEWEST_OF_A_LABEL = 10
_MOST_EXAMPLES = 20_000
_LONGEST_TEXT = 5 * LONGEST_TYPED_TEXT
_WORDS_KEPT = 150
_FOLDS = 5


def fit_dial(name: str, examples: Iterable[tuple[str, bool]]) -> StoredDial:
    """With its accuracy in cross-validation. A repeated example counts once, or it would be both
    learned from and held out."""
    name, given = as_name(name), list[tuple[str, bool]]()
    for text, label in islice(examples, _MOST_EXAMPLES + 1):
        if label not in (0, 1) or len(text) > _LONGEST_TEXT:
            raise SommelierError(
                f"Example {len(given) + 1:,} needs a label of 1 or 0, and a text of "
                f"{_LONGEST_TEXT:,} characters at most."
            )
        given.append((text, bool(label)))
    if len(given) > _MOST_EXAMPLES:
        raise SommelierError(f"A dial takes {_MOST_EXAMPLES:,} examples at most.")
    distinct = list(dict.fromkeys(given))
    labels = np.array([label for _, label in distinct], bool)
    if min(labels.sum(), (~labels).sum()) < _FEWEST_OF_A_LABEL:
        raise SommelierError(
            f"A dial needs {_FEWEST_OF_A_LABEL} different texts of each label. There are "
            f"{labels.sum():,} labelled 1 and {(~labels).sum():,} labelled 0."
        )
    guesses = np.zeros_like(labels)
    for seen, unseen in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(labels, labels):
        dial = _fit(name, [distinct[n] for n in seen])
        guesses[unseen] = [dial.shows_in(distinct[n][0]) for n in unseen]
    accuracy = float(balanced_accuracy_score(labels, guesses))
    return StoredDial(dial=_fit(name, distinct), accuracy=accuracy, examples=given)


def _fit(name: str, examples: Sequence[tuple[str, bool]]) -> Dial:
    """The first fit chooses the words. The second weighs them as the dial will find them."""
    texts, labels = zip(*examples, strict=True)
    too_alike = SommelierError("No word tells the texts labelled 1 from the others.")
    counter = CountVectorizer(analyzer=_writable_words, binary=True, min_df=2)
    try:
        counts = counter.fit_transform(texts)
    except ValueError:  # No word is in two texts.
        raise too_alike from None
    weights = _regression().fit(counts, labels).coef_[0]
    ranked = counter.get_feature_names_out()[np.argsort(-abs(weights), kind="stable")]
    kept = list(islice((str(word) for word in ranked if not is_abusive(word)), _WORDS_KEPT))
    if not kept:
        raise too_alike
    finder = Dial(name=name, weights=dict.fromkeys(kept, 1.0))
    found = CountVectorizer(analyzer=finder.found_in, vocabulary=kept).transform(texts)
    model = _regression().fit(found, labels)
    by_word = zip(kept, model.coef_[0].round(3).tolist(), strict=True)
    dial = Dial(
        name=name,
        weights=dict(sorted(by_word, key=lambda entry: -entry[1])),
        threshold=round(-float(model.intercept_[0]), 3),
    )
    if not dial.words:
        raise too_alike
    return dial


def _regression() -> LogisticRegression:
    return LogisticRegression(class_weight="balanced", max_iter=500)


def _writable_words(text: str) -> list[str]:
    return [word for word in words(text) if len(word) <= LONGEST_WORD and fold(word)]
