"""`sommelier dataset`: labelled synthetic reviews, in bulk."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bot.cli.shared import Config, Corpus, ProgressBars, active_model, settings_for
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

app = typer.Typer()


@app.command()
def dataset(
    context: typer.Context,
    output: Annotated[Path, typer.Argument(help="The file to write: .jsonl, .csv or .parquet.")],
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many reviews.")] = 1000,
    by: Annotated[
        Literal["score", "mood", "keyword"] | None,
        typer.Option(help="What to have equally many of. Default: score, or any keywords given."),
    ] = None,
    keyword: Annotated[
        list[str] | None, typer.Option(help="A word or phrase to write about. Repeat it.")
    ] = None,
    corpus: Corpus = DEFAULT_CORPUS,
    engine: Annotated[str, typer.Option(help="gpt2, or markov, which is much faster.")] = "gpt2",
    seed: Annotated[int, typer.Option(min=0, max=2**62)] = 0,
    config: Config = None,
) -> None:
    """Write labelled synthetic reviews. If it is interrupted, the same command carries on."""
    by = by or ("keyword" if keyword else "score")
    if bool(keyword) != (by == "keyword"):
        raise SommelierError("--by keyword and --keyword go together.")

    from generation.engines.registry import engine_for
    from generation.guards.abuse import REFUSAL, is_abusive
    from generation.request.parsing.clauses import as_keyword
    from generation.request.tasks import ReviewRequest
    from generation.writer.writer import Writer
    from training.dataset.plan import Plan
    from training.dataset.writing import write_dataset

    engine_for(ReviewRequest(engine=engine))
    keywords = tuple(dict.fromkeys(as_keyword(word.strip()) for word in keyword or ()))
    if any(map(is_abusive, keywords)):
        raise SommelierError(REFUSAL)
    settings = settings_for(context, config)
    model = active_model(settings, corpus)
    plan = Plan(model=model.version, by=by, keywords=keywords, engine=engine, seed=seed)
    write_dataset(output, plan, count, Writer(model, settings.writing.options()), ProgressBars())
    print(f"Wrote {count:,} reviews to {output}")
