"""Every writer that a model has, on the same requests."""

import math
import statistics
from pathlib import Path

import pandas as pd

from generation.artifacts.folder import ModelFolder
from generation.engines.chars.engine import CharEngine
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Job
from generation.engines.registry import review_engines
from generation.engines.spec import EngineSpec
from generation.options import Options
from generation.request.resolved import resolve
from generation.request.tasks import ReviewRequest
from generation.text.words import words
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation import measures
from training.evaluation.judge import Judge
from training.evaluation.likelihood import loss_on
from training.evaluation.samples import spread_of_requests, write_all
from training.evaluation.tables import Row

_TIMED = 9


def compare_writers(
    model: ModelFolder, options: Options, count: int, progress: Progress
) -> list[Row]:
    writer, judge, table = Writer(model, options), Judge.load(model.path), list[Row]()
    for spec in review_engines():
        name = spec.name
        if not (files := _files_of(spec, model)):
            continue
        requests = [
            r.again(engine=name, seed=r.seed) for r in spread_of_requests(model.lexicon, count, 3)
        ]
        reviews = [review for review in write_all(writer, requests, name, progress) if review]
        rows = pd.DataFrame(
            {"text": r.text, "subject": r.variety, "score": r.points, "sentiment": r.sentiment}
            for r in reviews
        )
        row: Row = {"writer": name, "answered": len(reviews) / count}
        if reviews:
            alone = [write_all(writer, [r], "", lambda *_: None)[0] for r in requests[:_TIMED]]
            row |= {
                "mood obeyed": measures.mood_obeyed(rows, judge, model.lexicon),
                "trigrams": measures.distinct_trigrams(rows),
                "perplexity": math.exp(loss_on(rows, model)),
                "real words": _real_words(spec, model, options, requests),
                "seconds": statistics.median([r.seconds for r in alone if r] or [math.nan]),
                "MB": sum(file.stat().st_size for file in files) / 1e6,
            }
        table.append(row)
    return table


def _files_of(spec: EngineSpec, model: ModelFolder) -> list[Path]:
    return list(filter(None, [model.part(spec.part)]) if spec.part else model.path.glob(spec.files))


def _real_words(
    spec: EngineSpec, model: ModelFolder, options: Options, requests: list[ReviewRequest]
) -> float | None:
    """In a character network's raw drafts, before any guard. The others cannot misspell."""
    if not spec.part:
        return None
    engine = LoadedModel(model, options).engine(spec)
    assert isinstance(engine, CharEngine)
    jobs = (Job(resolve(request, model.lexicon), request.seed) for request in requests[:30])
    said = [word for job in jobs for draft in engine.write(job) for word in words(draft.text)]
    return sum(word in model.lexicon.ordinary for word in said) / max(1, len(said))
