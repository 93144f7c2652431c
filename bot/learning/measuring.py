"""Measuring a stored model, and reporting on it. Each imports only the libraries that it needs."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from bot.config import Settings
from bot.learning.local import ServingModels, with_database
from bot.store.standings import votes_by_day
from generation.artifacts.folder import ModelFolder
from generation.artifacts.writes import writing_to
from generation.dials.house import house_dials
from generation.dials.store import DialStore
from generation.errors import SommelierError
from generation.wine.tables import is_wine
from training.core.files import replacing
from training.core.progress import Progress
from training.data.corpus import Corpora, train_and_validation, with_real_scores
from training.data.excerpts import as_taught
from training.data.importing import read_rows

if TYPE_CHECKING:
    from training.evaluation.tables import Row

_TABLE = TypeAdapter(list[dict[str, str | float | None]])
_FEWEST_ROWS = 100


def evaluate(
    settings: Settings,
    version: str | None,
    test: Path | None,
    requests: int | Path,
    with_ablation: bool,
    progress: Progress,
) -> Iterator[list[Row]]:
    """Yields each table as soon as it is measured. The ablation is kept for the report,
    unless it is of someone's own `requests`, which come in a file."""
    from training.evaluation.dials import dial_ablation
    from training.evaluation.own_requests import read_requests
    from training.evaluation.real import RealReviews
    from training.evaluation.tables import Evaluation

    model, corpora = _model(settings, version), Corpora(settings.corpus_folder)
    corpus = model.manifest.corpus
    own_dials = DialStore(settings.home).dials()
    asked = (
        read_requests(requests, model.lexicon, own_dials)
        if isinstance(requests, Path)
        else requests
    )
    progress("Reading", 0.0, "")
    has_corpus = test or corpus in corpora.names()
    real = RealReviews(corpora.load(corpus), test, corpora.preset(corpus)) if has_corpus else None
    progress("Reading", 1.0, "")
    evaluation = Evaluation(model, settings.writing.options(), asked, progress)
    yield evaluation.quality(real)
    if with_ablation:
        yield (rows := evaluation.ablation())
        if isinstance(requests, int):
            settings.runs.mkdir(exist_ok=True)
            with replacing(_ablation_file(settings, model)) as draft:
                draft.write_bytes(_TABLE.dump_json(rows))
            wine_dials = house_dials() if is_wine(model.lexicon) else ()
            if dials := [*own_dials, *wine_dials]:
                options = settings.writing.options()
                yield dial_ablation(model, options, dials, requests // 8, progress)


def write_sheet(
    settings: Settings,
    version: str | None,
    test: Path | None,
    count: int,
    path: Path,
    progress: Progress,
) -> Path:
    """Its notes are new each time, so none can have been tuned on. Returns the key's path."""
    from generation.writer.writer import Writer
    from training.evaluation import sheet
    from training.evaluation.samples import spread_of_requests, write_all

    _refuse_to_replace(path, sheet.key_of(path))
    model, corpora, rng = _model(settings, version), Corpora(settings.corpus_folder), Random()
    preset = corpora.preset(corpus := model.manifest.corpus)
    real = read_rows(test, preset) if test else as_taught(corpora.load(corpus), preset)
    requests = spread_of_requests(model.lexicon, count, rng.getrandbits(63))
    reviews = write_all(Writer(model, settings.writing.options()), requests, "Reviews", progress)
    sheet.write_sheet(path, sheet.shuffled([*filter(None, reviews)], real, model.lexicon, rng))
    return sheet.key_of(path)


def tally_sheet(path: Path, labels: Path, keep: Path | None) -> list[Row]:
    """Only the model's own notes are kept, since the real ones may not be shared."""
    from training.evaluation import sheet

    labelled = sheet.read_labels(path, labels)
    if not labelled["model"]:
        raise SommelierError(f"{path} has no notes by a model.")
    if keep:
        _refuse_to_replace(keep)
        sheet.keep(labelled["model"], keep)
    return sheet.tally(labelled)


def _refuse_to_replace(*paths: Path) -> None:
    if taken := next(filter(Path.exists, paths), None):
        raise SommelierError(f"{taken} exists. Name another file to write.")


def compare_writers(
    settings: Settings, version: str | None, requests: int, progress: Progress
) -> list[Row]:
    from training.evaluation import writers

    model = _model(settings, version)
    return writers.compare_writers(model, settings.writing.options(), requests, progress)


def compare_critics(
    settings: Settings,
    version: str | None,
    test: Path | None,
    glove: Path | None,
    progress: Progress,
) -> list[Row]:
    from training.parts import baselines

    model, corpora = _model(settings, version), Corpora(settings.corpus_folder)
    preset = corpora.preset(corpus := model.manifest.corpus)
    rows, held_back = train_and_validation(corpora.load(corpus), preset)
    unseen = read_rows(test, preset) if test else with_real_scores(held_back)
    if unseen.empty or len(rows) < _FEWEST_ROWS:
        raise SommelierError("That takes a corpus of a few hundred rows, with scores of their own.")
    return baselines.compare_critics(model, rows, unseen, glove, progress)


def report(settings: Settings, corpus: str) -> str:
    """As HTML."""
    from training.report.page import Material, page

    corpora, model = Corpora(settings.corpus_folder), ServingModels(settings).get(corpus)
    rows = corpora.load(corpus) if corpus in corpora.names() or not model else None
    ablation = _ablation(_ablation_file(settings, model)) if model else []
    votes = with_database(settings, votes_by_day)
    options = settings.writing.options()
    return page(Material(corpus, corpora.preset(corpus), rows, model, options, ablation, votes))


def write_report(settings: Settings, corpus: str, path: Path) -> None:
    from training.report.page import is_report

    if path.is_file() and path.stat().st_size and not is_report(path):
        raise SommelierError(f"{path} exists, and is not a report. Name another file to write.")
    html = report(settings, corpus)
    with writing_to(path):
        path.write_text(html, encoding="utf-8")


def _model(settings: Settings, version: str | None) -> ModelFolder:
    return settings.model_store.open(version) if version else ServingModels(settings).active()


def _ablation_file(settings: Settings, model: ModelFolder) -> Path:
    return settings.runs / f"ablation-{model.version}.json"


def _ablation(path: Path) -> list[Row]:
    try:
        return _TABLE.validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError:
        raise SommelierError(f"{path} is damaged. Delete it, or run: sommelier evaluate") from None
