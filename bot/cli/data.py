"""`sommelier data`: importing, downloading, listing and removing corpora."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, Corpus, ProgressBars, print_json, settings_for
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from bot.config import Settings
    from training.data.presets import Preset

app = typer.Typer(help="Import, download, list and remove corpora.", no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(help="CSV, JSON, JSON Lines, Parquet or Excel; - for stdin.")
    ],
    corpus: Corpus = DEFAULT_CORPUS,
    replace: Annotated[
        bool, typer.Option("--replace", help="Keep only these files' rows in the corpus.")
    ] = False,
    config: Config = None,
) -> None:
    """Add reviews to a corpus, or correct them. This never changes what the bot serves."""
    from training.data.presets import configured

    settings = settings_for(context, config)
    mapping = settings.corpora.get(corpus)
    _add(settings, corpus, files, configured(mapping, corpus) if mapping else None, replace)


@app.command()
def fetch(
    context: typer.Context,
    url: Annotated[str | None, typer.Option(help="A mirror. Default: Kaggle.")] = None,
    sha256: Annotated[str | None, typer.Option(help="Of another copy of the table.")] = None,
    config: Config = None,
) -> None:
    """Download the 130,000 wine reviews (CC BY-NC-SA 4.0), verify them, and add them."""
    from training.data import fetch as source
    from training.data.presets import WINE

    settings = settings_for(context, config)
    with source.fetched(
        url or source.KAGGLE, sha256 or source.SHA256, settings.home, ProgressBars()
    ) as table:
        _add(settings, DEFAULT_CORPUS, [table], WINE, replace=False)


def _add(
    settings: Settings, corpus: str, files: Sequence[Path], preset: Preset | None, replace: bool
) -> None:
    from generation.artifacts.folder import HOUSE, ModelFolder
    from training.data.corpus import Corpora
    from training.data.labelling import ModelLabeller

    # A file that lacks the very column that bot.toml names for scores is a mistake.
    needs_scores = "score" in settings.corpora.get(corpus, {})
    labeller = None if needs_scores else ModelLabeller(ModelFolder(HOUSE))
    result = Corpora(settings.corpus_folder).add(corpus, files, preset, replace, labeller)
    print(f"Added {result.added:,} rows. The {corpus} corpus has {result.total:,}.")
    if scores := result.guessed["score"]:
        print(f"{scores:,} had no score, so the house model's critic guessed their points.")
    if subjects := result.guessed["subject"]:
        print(
            f"{subjects:,} had no grape, so each got the one that it names, "
            "or else the kind of wine that naive Bayes took it for."
        )
    if result.too_short:
        print(f"Of those added, {result.too_short:,} have too few words to train on.")
    if result.corrected:
        print(f"Corrected {result.corrected:,}: same text as a stored row, with other values.")
    for cause, count in result.skipped.most_common():
        first = result.first_skipped.get(cause)
        print(f"Skipped {count:,}: {cause}." + (f" The first is {first}." if first else ""))


@app.command()
def remove(
    context: typer.Context,
    corpus: Annotated[str, typer.Argument(help="The corpus's name.")],
    config: Config = None,
) -> None:
    """Delete a corpus. Models that were trained on it stay."""
    from training.data.corpus import Corpora

    Corpora(settings_for(context, config).corpus_folder).remove(corpus)
    print(f"Removed the {corpus} corpus. Models that were trained on it stay.")


@app.command("list")
def list_corpora(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List the corpora and their sizes."""
    from training.data.corpus import Corpora

    corpora, failed = Corpora(settings_for(context, config).corpus_folder), False
    for name in corpora.names():
        try:
            size = corpora.size(name)
        except SommelierError as error:
            failed = True
            print(f"sommelier: {error}", file=sys.stderr)
            continue
        if as_json:
            print_json({"corpus": name, "rows": size})
        else:
            print(f"{name}: {size:,} rows")
    if not corpora.names() and not as_json:
        print("No corpora yet. Run: sommelier data add FILE")
    raise typer.Exit(failed)
