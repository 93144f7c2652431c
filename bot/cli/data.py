"""`sommelier data`: importing, downloading and listing corpora."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, Corpus, ProgressBars, print_json, settings_for
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from bot.config import Settings
    from training.data.presets import Preset

app = typer.Typer(help="Import, download and list corpora.", no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(help="CSV, JSON, JSON Lines, Parquet or xlsx; - for stdin.")
    ],
    corpus: Corpus = DEFAULT_CORPUS,
    config: Config = None,
) -> None:
    """Add reviews to a corpus. This never changes what the bot serves."""
    from training.data.presets import configured

    settings = settings_for(context, config)
    mapping = settings.corpora.get(corpus)
    _add(settings, corpus, files, configured(mapping, corpus) if mapping else None)


@app.command()
def fetch(
    context: typer.Context,
    url: Annotated[str | None, typer.Option(help="A mirror. Default: Kaggle.")] = None,
    sha256: Annotated[str | None, typer.Option(help="Of another copy of the table.")] = None,
    config: Config = None,
) -> None:
    """Download the 130,000 wine reviews (CC BY-NC-SA 4.0), verify them, and add them."""
    import tempfile

    from training.data import fetch as source
    from training.data.presets import WINE

    settings = settings_for(context, config)
    with tempfile.TemporaryDirectory() as scratch:
        table = source.fetch(
            url or source.KAGGLE, sha256 or source.SHA256, Path(scratch), ProgressBars()
        )
        _add(settings, DEFAULT_CORPUS, [table], WINE)


def _add(settings: Settings, corpus: str, files: Sequence[Path], preset: Preset | None) -> None:
    from training.data.corpus import Corpora

    result = Corpora(settings.corpus_folder).add(corpus, files, preset)
    print(f"Added {result.added:,} rows. The {corpus} corpus has {result.total:,}.")
    for cause, count in result.skipped.most_common():
        print(f"Skipped {count:,}: {cause}.")


@app.command("list")
def list_corpora(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List the corpora and their sizes."""
    from training.data.corpus import Corpora

    corpora = Corpora(settings_for(context, config).corpus_folder)
    for name in corpora.names():
        if as_json:
            print_json({"corpus": name, "rows": corpora.size(name)})
        else:
            print(f"{name}: {corpora.size(name):,} rows")
    if not corpora.names() and not as_json:
        print("No corpora yet. Run: sommelier data add FILE")
