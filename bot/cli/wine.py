"""`sommelier wine`: the tables of places, grapes and producers."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import Config, settings_for
from generation.wine.corpus import DEFAULT_CORPUS

app = typer.Typer(help="Rebuild the tables of wine knowledge.", no_args_is_help=True)


@app.command()
def build(
    context: typer.Context,
    xwines: Annotated[Path, typer.Option(help="X-Wines' table of wines, as CSV.")],
    protected_names: Annotated[Path, typer.Option(help="PDO_EU_id.csv, the EU's wine names.")],
    into: Annotated[Path, typer.Option(help="A folder, such as generation/wine/tables.")],
    config: Config = None,
) -> None:
    """Build the tables of places, grapes and producers from the wine corpus and two others."""
    from training.data.corpus import Corpora
    from training.wine.build import build_tables

    reviews = Corpora(settings_for(context, config).corpus_folder).load(DEFAULT_CORPUS)
    build_tables(reviews, xwines, protected_names, into)
    print(f"Built the tables in {into}, from {len(reviews):,} reviews.")
