"""Commands that make, measure, list and switch model versions."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import (
    AsJson,
    Config,
    ProgressBars,
    active_model,
    print_json,
    print_rows,
    settings_for,
    whoami,
    with_active,
    with_database,
)

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    passes: Annotated[float, typer.Option(min=0.001, help="Passes over the corpus.")] = 1.0,
    minutes: Annotated[
        float | None, typer.Option(min=0.01, help="End the fine-tuning after this long.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start from plain GPT-2, not the active model.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(help="Start from this GPT-2: a hub name or a folder.")
    ] = None,
    starters: Annotated[
        int,
        typer.Option(
            min=0,
            help="Count the Markov chain from this many reviews that the model writes, "
            "so that its folder holds no text from the corpus.",
        ),
    ] = 0,
    config: Config = None,
) -> None:
    """Train a model on the wine corpus. If stopped, run it again to resume."""
    from bot.config import CORPUS
    from training.corpus import Corpora, split
    from training.presets import WINE

    settings = settings_for(context, config)
    rows = Corpora(settings.corpora).load(CORPUS)
    active = active_model(settings)

    from generation.folder import ModelFolder
    from training import train as training
    from training.finetune import Schedule
    from training.gate import gate

    start = base or (training.DEFAULT_BASE if fresh else active)
    recipe = training.Recipe(CORPUS, WINE, Schedule(passes, minutes), start, starters)
    progress = ProgressBars()

    def activate_if_good(model: ModelFolder) -> None:
        print(f"Wrote {model.path}", flush=True)
        verdict = gate(model, active, split(rows)[1], progress)
        if verdict.passed:
            with_active(settings, lambda store: store.activate(model.version, verdict.reason))
            print(f"{model.version} is now active: {verdict.reason}.")
        else:
            print(f"{active.version} stays active: {verdict.reason}.")
            print(f"To switch anyway, run: sommelier rollback {model.version}")

    training.train(rows, recipe, settings.shelf, settings.runs, progress, activate_if_good)


@app.command()
def retrain(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """Learn from the stored votes, and switch to the result if it passes the gate."""
    import sys

    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.config import CORPUS
    from bot.learning.retraining import Retraining, TooFewVotes
    from bot.learning.wording import result
    from bot.store.models import ActiveModel
    from bot.worker.local import connect_worker
    from generation.lesson import RunState

    settings, bars = settings_for(context, config), ProgressBars()

    async def show(run: RunState) -> None:
        bars("Retraining", run.share, run.remark)

    async def run(database: AsyncEngine) -> tuple[str, str, str, str]:
        async with connect_worker(settings) as worker:
            active, retraining = (
                ActiveModel(database, CORPUS),
                Retraining(settings, database, worker),
            )
            await active.offer_house(await worker.house_model())
            try:
                begun = await retraining.start(whoami(), "command line")
            except TooFewVotes as error:
                return "rejected", await active.current(), str(error), str(error)
            print(begun.about, file=sys.stderr)
            ended = await retraining.see_through(begun, show)
            bars("Retraining", 1.0, "")
            return ended.state, await active.current(), ended.reason, result(ended).body

    state, model, reason, sentence = with_database(settings, run)
    if as_json:
        print_json({"promoted": state == "promoted", "model": model, "reason": reason})
    else:
        print(sentence)
    raise typer.Exit(state in ("failed", "cancelled"))


@app.command()
def evaluate(
    context: typer.Context,
    version: Annotated[str | None, typer.Argument(help="Default: the active model.")] = None,
    test: Annotated[
        Path | None, typer.Option(help="Real reviews never trained on. Default: held-back rows.")
    ] = None,
    requests: Annotated[int, typer.Option(min=30, help="How many reviews to judge.")] = 240,
    ablation: Annotated[bool, typer.Option(help="Also measure with parts switched off.")] = True,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Measure a model. Comparisons with real reviews need the wine corpus."""
    from bot.config import CORPUS
    from training.corpus import Corpora
    from training.evaluation.real import RealReviews
    from training.evaluation.tables import Evaluation
    from training.presets import WINE

    settings = settings_for(context, config)
    model = settings.shelf.open(version) if version else active_model(settings)
    corpora = Corpora(settings.corpora)
    has_corpus = test or CORPUS in corpora.names()
    real = RealReviews(corpora.load(CORPUS), test, WINE) if has_corpus else None
    evaluation = Evaluation(model, settings.writing.options(), requests, ProgressBars())
    print_rows(evaluation.quality(real), as_json)
    if ablation:
        print_rows(evaluation.ablation(), as_json)


@app.command()
def models(context: typer.Context, config: Config = None) -> None:
    """List the model versions, oldest first. A star marks the active one."""
    from bot.learning.wording import model_line
    from bot.store.standings import tallies_of

    settings = settings_for(context, config)
    active, tallies = (
        active_model(settings),
        with_database(settings, partial(tallies_of, workspace=None)),
    )
    for model in settings.shelf.all():
        print(model_line(model.version, model.manifest, active.version, tallies))


@app.command()
def rollback(
    context: typer.Context,
    version: Annotated[str | None, typer.Argument(help="Default: the previous model.")] = None,
    config: Config = None,
) -> None:
    """Make another model version active. A running bot switches at its next request."""
    from bot.store.retrains import Retrains

    settings = settings_for(context, config)
    active_model(settings)  # so that a new house model has taken its place in the history
    chosen = settings.shelf.open(version or with_active(settings, lambda s: s.previous())).version
    with_active(settings, lambda store: store.activate(chosen, "rollback"))
    with_database(settings, lambda d: Retrains(d).note_deed(whoami(), f"rolled back to {chosen}"))
    print(f"{chosen} is now active.")
