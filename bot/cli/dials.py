"""The operator's dials, which every workspace can turn."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import AsJson, Config, print_json, print_rows, settings_for
from generation.errors import SommelierError

app = typer.Typer(help="Attributes to ask for more or less of.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="One word, as in: pinot more NAME")]
_WORDS_SHOWN = 6
_CHANCE = 0.6


@app.command()
def add(
    context: typer.Context,
    name: Name,
    words: Annotated[Path | None, typer.Option(help="A word list, one a line.")] = None,
    examples: Annotated[
        Path | None, typer.Option(help="A table with the columns text and label (1 or 0).")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Make a dial, or replace the one of that name."""
    from generation.dials.dial import as_name
    from sommelier import Sommelier

    library = Sommelier(home=settings_for(context, config).home)
    verb = "Replaced" if as_name(name) in library.dials else "Added"
    made = library.add_dial(name, words=words, examples=examples, keep=True)
    dial = made.dial
    if as_json:
        print_json({"name": dial.name, "words": dial.words, "accuracy": made.accuracy})
        return
    if made.accuracy is None:
        print(f"{verb} {dial.name}, with {len(dial.words)} words: {_some(dial.words)}")
    else:
        print(f"{verb} {dial.name}, from {len(made.examples):,} examples.")
        print(f"Held-out accuracy: {made.accuracy:.0%}. Its strongest words: {_some(dial.words)}")
        if made.accuracy < _CHANCE:
            print("That is hardly better than chance, so turning it may do little.")
    print(f"Try: sommelier pour pinot more {dial.name}")


@app.command("list")
def list_dials(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """Show every dial."""
    from generation.dials.house import house_dials
    from generation.dials.store import DialStore, StoredDial

    house = {dial.name: StoredDial(dial=dial) for dial in house_dials()}
    entries = house | DialStore(settings_for(context, config).home).listing()
    sound = [entry for entry in entries.values() if isinstance(entry, StoredDial)]
    rows: list[dict[str, str | float | None]] = [
        {
            "name": entry.dial.name,
            "owner": entry.dial.owner,
            "kind": "words" if entry.accuracy is None else "examples",
            "accuracy": entry.accuracy,
            "words": ", ".join(entry.dial.words) if as_json else _some(entry.dial.words),
        }
        for entry in sound
    ]
    print_rows(rows, as_json)
    # The store has logged what is wrong with each of the others.
    raise typer.Exit(any(isinstance(entry, SommelierError) for entry in entries.values()))


@app.command()
def remove(context: typer.Context, name: Name, config: Config = None) -> None:
    """Delete a dial that you added."""
    from sommelier import Sommelier

    Sommelier(home=settings_for(context, config).home).remove_dial(name)
    print(f"Removed {name}.")


def _some(words: list[str]) -> str:
    return ", ".join(words[:_WORDS_SHOWN]) + "…" * (len(words) > _WORDS_SHOWN)
