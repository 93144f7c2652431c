"""Commands that measure a model, and show what there is to see."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bot.cli.shared import AsJson, Config, Corpus, ProgressBars, print_rows, settings_for
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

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
    own: Annotated[
        Path | None,
        typer.Option("--from", help="Judge your own requests instead: a file of them, one a line."),
    ] = None,
    ablation: Annotated[bool, typer.Option(help="Also measure with parts switched off.")] = True,
    sheet: Annotated[
        Path | None, typer.Option(help="Only write this blind sheet of notes, and its key.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="With --sheet: tally these labels of it instead.")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(help="With --labels: write its notes for `train --labels`.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Measure a model. Comparisons with real reviews need its corpus."""
    from bot.learning import measuring

    if (labels and not sheet) or (keep and not labels):
        raise SommelierError("--labels needs --sheet, and --keep needs both.")
    if own and sheet:
        raise SommelierError("A sheet has requests of its own. Leave out --from.")
    settings, bars = settings_for(context, config), ProgressBars()
    if sheet and labels:
        print_rows(measuring.tally_sheet(sheet, labels, keep), as_json)
    elif sheet:
        key = measuring.write_sheet(settings, version, test, requests, sheet, bars)
        print(f"Wrote {sheet}. Keep {key} from whoever labels it.")
    else:
        for table in measuring.evaluate(settings, version, test, own or requests, ablation, bars):
            print_rows(table, as_json)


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
    from bot.learning.measuring import compare_critics, compare_writers

    settings = settings_for(context, config)
    if what == "writers":
        print_rows(compare_writers(settings, version, requests, ProgressBars()), as_json)
    else:
        print_rows(compare_critics(settings, version, test, glove, ProgressBars()), as_json)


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
    from bot.learning import measuring

    settings = settings_for(context, config)
    if str(output) == "-":
        print(measuring.report(settings, corpus))
    else:
        measuring.write_report(settings, corpus, output)
        print(f"Wrote {output}")
