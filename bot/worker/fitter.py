"""The process that fits palates: a line of feedback in, a line of palate out. It keeps neither."""

import os
import signal
import sys
from functools import lru_cache
from pathlib import Path

from generation.artifacts.catalogue import Scale
from generation.artifacts.folder import ModelStore
from generation.engines.markov.chain import Chain
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.request.feedback import Feedback, Palate
from training.votes.palate import fit_palate
from training.votes.taste import as_rows

_SECONDS_TO_LIVE = 300
_NICENESS = 3


def fit(feedback: Feedback, models: Path) -> Palate:
    scale, naive_bayes = _read(models, feedback.model)
    return fit_palate(as_rows(feedback, scale), naive_bayes)


@lru_cache(maxsize=1)
def _read(models: Path, version: str) -> tuple[Scale, NaiveBayes]:
    model = ModelStore(models).open(version)
    return model.lexicon.scale, NaiveBayes(Chain.load(model.path))


def main() -> None:
    os.nice(_NICENESS)
    for line in sys.stdin.buffer:  # it closes when the worker dies, however it dies
        signal.alarm(_SECONDS_TO_LIVE)  # ends a fit that is stuck, and frees an idle one's memory
        palate = fit(Feedback.model_validate_json(line), Path(sys.argv[1]))
        sys.stdout.buffer.write(palate.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
