"""Commands that measure a model, and show what there is to see."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.shared import (
    AsJson,
    Config,
    Corpus,
    ProgressBars,
    active_model,
    print_rows,
    serving,
    settings_for,
    with_database,
)
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from bot.config import Settings
    from generation.artifacts.folder import ModelFolder

app = typer.Typer()

Version = Annotated[str | None, typer.Argument(help="Default: the active model.")]
Test = Annotated[
    Path | None, typer.Option(help="Real reviews never trained on. Default: held-back rows.")
]


@app.command()
def evaluate(
    context: typer.Context,
    version: Version = None,
    test: Test = None,
    requests: Annotated[int, typer.Option(min=30, help="How many reviews to judge.")] = 240,
    ablation: Annotated[bool, typer.Option(help="Also measure with parts switched off.")] = True,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Measure a model. Comparisons with real reviews need its corpus."""
    import json

    from training.data.corpus import Corpora
    from training.evaluation.real import RealReviews
    from training.evaluation.tables import Evaluation

    settings = settings_for(context, config)
    model, corpora = _model(settings, version), Corpora(settings.corpus_folder)
    corpus = model.manifest.corpus
    has_corpus = test or corpus in corpora.names()
    real = RealReviews(corpora.load(corpus), test, corpora.preset(corpus)) if has_corpus else None
    evaluation = Evaluation(model, settings.writing.options(), requests, ProgressBars())
    print_rows(evaluation.quality(real), as_json)
    if ablation:
        print_rows(rows := evaluation.ablation(), as_json)
        _ablation_file(settings, model).parent.mkdir(exist_ok=True)
        _ablation_file(settings, model).write_text(json.dumps(rows))


@app.command()
def compare(
    context: typer.Context,
    what: Annotated[Literal["writers", "critics"], typer.Argument()],
    version: Version = None,
    requests: Annotated[int, typer.Option(min=9, help="writers: reviews from each.")] = 90,
    test: Test = None,
    glove: Annotated[
        Path | None, typer.Option(help="critics: the GRU's word vectors. Default: GPT-2's.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Compare a model's writers, or its critic with two baselines, which needs the corpus."""
    from training.data.corpus import Corpora, train_and_validation
    from training.data.importing import read_rows
    from training.evaluation.critics import compare_critics
    from training.evaluation.writers import compare_writers

    settings = settings_for(context, config)
    model, corpora = _model(settings, version), Corpora(settings.corpus_folder)
    if what == "writers":
        table = compare_writers(model, settings.writing.options(), requests, ProgressBars())
    else:
        preset = corpora.preset(corpus := model.manifest.corpus)
        rows, held_back = train_and_validation(corpora.load(corpus), preset)
        unseen = read_rows(test, preset) if test else held_back
        if unseen.empty or len(rows) < 100:
            raise SommelierError("That takes a corpus of a few hundred rows.")
        table = compare_critics(model, rows, unseen, glove, ProgressBars())
    print_rows(table, as_json)


@app.command()
def report(
    context: typer.Context,
    output: Annotated[Path, typer.Argument(help="The page to write; - for stdout.")] = Path(
        "report.html"
    ),
    corpus: Corpus = DEFAULT_CORPUS,
    config: Config = None,
) -> None:
    """Write one HTML page about a corpus, its active model, and the votes."""
    import json

    from bot.store.standings import votes_by_day
    from training.data.corpus import Corpora
    from training.report.page import Material, page

    settings = settings_for(context, config)
    corpora, model = Corpora(settings.corpus_folder), serving(settings).get(corpus)
    rows = corpora.load(corpus) if corpus in corpora.names() or not model else None
    measured = _ablation_file(settings, model) if model else None
    ablation = json.loads(measured.read_bytes()) if measured and measured.exists() else []
    votes = with_database(settings, votes_by_day)
    html = page(Material(corpus, corpora.preset(corpus), rows, model, ablation, votes))
    if str(output) == "-":
        print(html)
    else:
        output.write_text(html, encoding="utf-8")
        print(f"Wrote {output}")


def _model(settings: Settings, version: str | None) -> ModelFolder:
    return settings.model_store.open(version) if version else active_model(settings)


def _ablation_file(settings: Settings, model: ModelFolder) -> Path:
    return settings.runs / f"ablation-{model.version}.json"
