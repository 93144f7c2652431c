"""Commands that make a model version: from a corpus, or from votes."""

from typing import Annotated, Literal

import typer

from bot.cli.shared import (
    AsJson,
    Config,
    Corpus,
    ProgressBars,
    active_model,
    print_json,
    serving,
    settings_for,
    whoami,
    with_active,
    with_database,
)
from generation.errors import SommelierError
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
    starters: Annotated[
        int,
        typer.Option(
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
    config: Config = None,
) -> None:
    """Train a model on a corpus. If stopped, run it again to resume."""
    import pandas as pd

    from bot.commands.admin import ADMIN_WORDS
    from bot.commands.handlers import WORDS
    from generation.request.parsing.parser import Parser
    from training.data.corpus import Corpora, train_and_validation

    if (base or starters) and engine != "gpt2":
        raise SommelierError("--base and --starters are for the gpt2 engine.")
    if (author or without_names) and engine not in ("lstm", "seq2seq"):
        raise SommelierError("--author and --without-names are for --engine lstm or seq2seq.")
    settings = settings_for(context, config)
    corpora, progress = Corpora(settings.corpus_folder), ProgressBars()
    rows, preset = (
        pd.DataFrame() if engine == "names" else corpora.load(corpus),
        corpora.preset(corpus),
    )
    active = serving(settings).get(corpus)
    if not active and (
        corpus in (*WORDS, *ADMIN_WORDS) or Parser(active_model(settings).lexicon).knows(corpus)
    ):
        raise SommelierError(f"“{corpus}” already means something in a request. Use another name.")

    from generation.artifacts.folder import ModelFolder
    from training.core.loop import Schedule
    from training.finetune import train as training
    from training.gate.decision import Verdict, gate
    from training.parts.context import Plan
    from training.parts.train import train_part

    def activate_if_good(model: ModelFolder, verdict: Verdict | None = None) -> None:
        print(f"Wrote {model.path}", flush=True)
        if active and not verdict:
            verdict = gate(model, active, train_and_validation(rows, preset)[1], progress)
        passed, reason = (verdict.passed, verdict.reason) if verdict else (True, "it is the first")
        if passed or not active:
            with_active(settings, lambda store: store.activate(model.version, reason), corpus)
            print(f"{model.version} is now active: {reason}.")
        else:
            print(f"{active.version} stays active: {reason}.")
            print(f"To switch anyway, run: sommelier rollback {model.version}")

    places = settings.model_store, settings.runs
    if engine == "gpt2":
        start = base or (None if fresh else active) or training.DEFAULT_BASE
        recipe = training.Recipe(corpus, preset, Schedule(passes or 1, minutes), start, starters)
        training.train(rows, recipe, *places, progress, activate_if_good)
    else:
        plan = Plan(engine, passes, minutes, fresh, author, without_names)
        start = active_model(settings, corpus)
        activate_if_good(*train_part(rows, preset, plan, start, *places, progress))


@app.command()
def retrain(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """Learn from the stored votes, and switch to the result if it passes the gate."""
    import sys

    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.commands.admin_replies import result
    from bot.learning.retraining import Retraining, TooFewVotes
    from bot.store.models import ActiveModel
    from bot.worker.local import connect_worker
    from generation.request.feedback import RunState

    settings, bars = settings_for(context, config), ProgressBars()

    async def show(run: RunState) -> None:
        bars("Retraining", run.share, run.remark)

    async def run(database: AsyncEngine) -> tuple[str, str, str, str]:
        async with connect_worker(settings) as worker:
            active, retraining = (
                ActiveModel(database, DEFAULT_CORPUS),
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
