"""Commands that make a model version: from a corpus, or from votes."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bot.cli.shared import (
    AsJson,
    Config,
    Corpus,
    ProgressBars,
    print_json,
    settings_for,
    whoami,
    with_database,
)
from generation.wine.corpus import DEFAULT_CORPUS

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    corpus: Corpus = DEFAULT_CORPUS,
    engine: Annotated[
        Literal["gpt2", "lstm", "seq2seq", "critic", "names"],
        typer.Option(help="gpt2 comes with the Markov chain; the others are trained one by one."),
    ] = "gpt2",
    passes: Annotated[
        float | None,
        typer.Option(min=0.001, help="Passes over the corpus. For gpt2, 1 by default."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0.01, help="End the learning after this long.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Take nothing from the active model.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(help="Start from this GPT-2: a hub name or a folder.")
    ] = None,
    synthetic: Annotated[
        int,
        typer.Option(
            "--starters",
            min=0,
            help="Count the Markov chain from this many reviews that the model writes, "
            "so that its folder holds no text from the corpus.",
        ),
    ] = 0,
    author: Annotated[
        str | None, typer.Option(help="lstm, seq2seq: learn from this author's rows alone.")
    ] = None,
    without_names: Annotated[
        bool, typer.Option("--without-names", help="lstm, seq2seq: learn no grape's name.")
    ] = False,
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="Learn from these labelled notes and their repairs. May be repeated."),
    ] = None,
    config: Config = None,
) -> None:
    """Train a model on a corpus. If stopped, run it again to resume."""
    from bot.commands.registry import COMMANDS
    from bot.learning.training import TrainingOptions, train_model

    options = TrainingOptions(
        engine, passes, minutes, fresh, base, synthetic, author, without_names, labels or ()
    )
    settings = settings_for(context, config)
    reserved = [command.name for command in COMMANDS]
    outcome = train_model(settings, corpus, options, reserved, ProgressBars())
    print(f"Wrote {outcome.model.path}")
    if outcome.promoted:
        print(f"{outcome.active} is now active: {outcome.reason}.")
    else:
        print(f"{outcome.active} stays active: {outcome.reason}.")
        print(f"To switch anyway, run: sommelier rollback {outcome.model.version}")


@app.command()
def retrain(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """Learn from the stored votes, and switch to the result if it passes the gate."""
    import sys

    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.commands.admin_replies import result
    from bot.learning.registry import ModelRegistry
    from bot.learning.retraining import Retraining, TooFewVotes
    from bot.worker.local import connect_worker
    from generation.request.feedback import RunState

    settings, bars = settings_for(context, config), ProgressBars()

    async def show(run: RunState) -> None:
        bars("Retraining", run.share, run.remark)

    async def run(database: AsyncEngine) -> tuple[str, str, str, str]:
        async with connect_worker(settings) as worker:
            registry = await ModelRegistry.open(database, worker)
            retraining = Retraining(settings, database, worker, registry)
            try:
                begun = await retraining.start(whoami(), "command line")
            except TooFewVotes as error:
                return "rejected", await retraining.active_model(), str(error), str(error)
            print(begun.about, file=sys.stderr)
            ended = await retraining.see_through(begun, show)
            bars("Retraining", 1.0, "")
            return ended.state, await retraining.active_model(), ended.reason, result(ended).body

    state, model, reason, sentence = with_database(settings, run)
    if as_json:
        print_json({"promoted": state == "promoted", "model": model, "reason": reason})
    else:
        print(sentence)
    raise typer.Exit(state in ("failed", "cancelled"))
