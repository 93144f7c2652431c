"""Whether synthetic reviews help a classifier that has only 200 real ones to learn from.

    python -m benchmarks.augmentation TRAIN.csv TEST.csv DATASET.jsonl [DATASET.jsonl ...]

It tells a review's mood, by TF-IDF and logistic regression, and is tested on real reviews.
"""

from pathlib import Path

import pandas as pd
import typer
from scipy.stats import sem, t
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from benchmarks.timing import Table
from bot.cli.shared import print_rows
from training.data.importing import read_rows
from training.data.presets import WINE

_REAL_ROWS, _DRAWS = 200, 10


def _accuracy(rows: pd.DataFrame, test: pd.DataFrame) -> float:
    """Balanced, so that a better mix of moods alone earns nothing."""
    classifier = make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LogisticRegression(class_weight="balanced")
    )
    classifier.fit(rows["text"], rows["score"].map(WINE.scale.sentiment))
    moods = test["score"].map(WINE.scale.sentiment)
    return float(balanced_accuracy_score(moods, classifier.predict(test["text"])))


def main(train: Path, test: Path, datasets: list[Path]) -> None:
    real, unseen = (read_rows(file, WINE).dropna(subset="score") for file in (train, test))
    draws = [real.sample(_REAL_ROWS, random_state=seed) for seed in range(_DRAWS)]
    alone = pd.Series([_accuracy(draw, unseen) for draw in draws])
    extras = {file.name: pd.read_json(file, lines=True) for file in datasets}
    sizes = sorted(set(map(len, extras.values())))
    extras |= {f"real ({size})": real.sample(size, random_state=_DRAWS) for size in sizes}
    table: Table = [{"added": "nothing", "rows": 0, "accuracy": alone.mean(), "gain": 0, "±": 0}]
    for name, extra in extras.items():
        helped = pd.Series([_accuracy(pd.concat([draw, extra]), unseen) for draw in draws])
        gain, reach = (helped - alone).mean(), t.ppf(0.975, _DRAWS - 1) * sem(helped - alone)
        table.append(
            {"added": name, "rows": len(extra), "accuracy": helped.mean(), "gain": gain, "±": reach}
        )
    print_rows(table, as_json=False)


if __name__ == "__main__":
    typer.run(main)
