"""How well a model of another corpus obeys, to a sentiment classifier that has never seen it.

    python -m benchmarks.voices products belt shampoo charger

The model is the corpus's active one in SOMMELIER_HOME.
"""

from itertools import cycle, islice
from typing import Any

import typer
from transformers import pipeline

from bot.cli.shared import active_model, print_rows
from bot.config import load_settings
from generation.request.tasks import ReviewRequest
from generation.text.mentions import missing_keywords
from generation.writer.writer import Writer
from training.evaluation.judge import Judge, obeys
from training.evaluation.samples import write_all

_CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def main(corpus: str, keywords: list[str], count: int = 60) -> None:
    model = active_model(load_settings(), corpus)
    writer, scale, judge = Writer(model), model.lexicon.scale, Judge.load(model.path)
    classify: Any = pipeline("text-classification", _CLASSIFIER)
    table: list[dict[str, Any]] = []
    for points in (scale.low, scale.high):
        words, mood = list(islice(cycle(keywords), count)), scale.sentiment(points)
        requests = [
            ReviewRequest(points=points, keywords=(w,), seed=n) for n, w in enumerate(words)
        ]
        reviews = write_all(writer, requests, "", lambda *_: None)
        texts = [review.text for review in reviews if review]
        typer.echo("\n".join(f"{points}: {text}" for text in texts[:3]))
        shares = {
            "answered": len(texts),
            "has the keyword": sum(
                not missing_keywords(r.text, [w]) for r, w in zip(reviews, words, strict=True) if r
            ),
            "obeyed, to DistilBERT": sum(said["label"].lower() == mood for said in classify(texts)),
            "obeyed, to TF-IDF": int(obeys(judge.scores(texts), mood, scale).sum()),
        }
        table.append({"stars": points} | {name: n / count for name, n in shares.items()})
    print_rows(table, as_json=False)


if __name__ == "__main__":
    typer.run(main)
