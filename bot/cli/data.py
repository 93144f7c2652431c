"""`sommelier data`: importing and listing corpora."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import AsJson, Config, print_json, settings_for

app = typer.Typer(help="Import and list corpora.", no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="CSV files, maybe compressed; - for stdin.")],
    corpus: Annotated[str, typer.Option(help="The corpus to add them to.")] = "wine",
    config: Config = None,
) -> None:
    """Add reviews to a corpus. This never changes what the bot serves."""
    from training.corpus import Corpora
    from training.presets import WINE

    result = Corpora(settings_for(context, config).corpora).add(corpus, files, WINE)
    print(f"Added {result.added:,} rows. The {corpus} corpus has {result.total:,}.")
    for cause, count in result.skipped.most_common():
        print(f"Skipped {count:,}: {cause}.")


@app.command("list")
def list_corpora(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List the corpora and their sizes."""
    from training.corpus import Corpora

    corpora = Corpora(settings_for(context, config).corpora)
    for name in corpora.names():
        rows = len(corpora.load(name))
        if as_json:
            print_json({"corpus": name, "rows": rows})
        else:
            print(f"{name}: {rows:,} rows")
    if not corpora.names() and not as_json:
        print("No corpora yet. Run: sommelier data add FILE")
