"""`sommelier export`: stored reviews, for other programs."""

import csv
import sys
from collections.abc import AsyncIterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.shared import Config, print_json, settings_for, with_database
from generation.text.spreadsheets import as_cell

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

    from bot.config import Settings
    from generation.request.feedback import Rated

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    KTO = "kto"
    DPO = "dpo"


@app.command()
def export(
    context: typer.Context,
    format: Annotated[
        Format,
        typer.Option(
            help="kto is what a retrain may use, and dpo its duels, as TRL's trainers read them."
        ),
    ] = Format.JSONL,
    config: Config = None,
) -> None:
    """Print every stored review, with its votes."""
    from bot.learning.feedback import blocked_voters
    from bot.store.rated import reviews_with_votes

    settings = settings_for(context, config)

    async def print_all(database: AsyncEngine) -> None:
        if format in (Format.KTO, Format.DPO):
            rows = (_kto if format == Format.KTO else _dpo)(settings, database)
        else:
            rows = reviews_with_votes(database, await blocked_voters(settings, database))
        if format == Format.CSV:
            await _print_csv(rows)
        else:
            async for row in rows:
                print_json(row)

    with_database(settings, print_all)


async def _kto(settings: Settings, database: AsyncEngine) -> AsyncIterator[dict[str, Any]]:
    from bot.learning.feedback import gather
    from generation.request.feedback import LIKED

    for review in (await gather(settings, database, 0, most=None)).reviews:
        yield {
            **{
                "prompt": _prompt(review),
                "completion": f" {review.text}",
                "label": review.votes >= LIKED,
            },
            **{"voted": review.is_voted, "votes": round(review.votes, 3)},
        }


async def _dpo(settings: Settings, database: AsyncEngine) -> AsyncIterator[dict[str, Any]]:
    from bot.learning.feedback import gather

    reviews = (await gather(settings, database, 0, most=None)).reviews
    losers = {r.pair: r for r in reviews if r.pair is not None and r.votes < 0}
    for winner in reviews:
        if winner.pair is not None and winner.votes > 0:
            yield {
                **{"prompt": _prompt(winner), "chosen": f" {winner.text}"},
                **{"rejected": f" {losers[winner.pair].text}", "votes": round(winner.votes, 3)},
            }


def _prompt(review: Rated) -> str:
    from generation.engines.gpt2.header import header

    return header(review.subject, family=review.family, score=review.score, plain=True)


async def _print_csv(rows: AsyncIterator[dict[str, Any]]) -> None:
    # Every cell is quoted, or a spreadsheet set to semicolons would start one in mid-text.
    writer, is_first = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC), True
    async for row in rows:
        if is_first:
            sys.stdout.write("\ufeff")  # without it, Excel misreads accents
            writer.writerow(row)
            is_first = False
        writer.writerow(map(as_cell, row.values()))
