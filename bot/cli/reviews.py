"""Reviews, scores and names without a bot."""

import random
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import batched, chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, active_model, print_json, serving, settings_for
from generation.errors import SommelierError
from generation.text.lines import read_lines
from generation.wine.corpus import DEFAULT_CORPUS

if TYPE_CHECKING:
    from sommelier import Request, Result, Sommelier, Trace

app = typer.Typer()
_ITEMS_AT_ONCE = 1024


@app.command()
def pour(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="As in chat: pinot positive")] = None,
    requests: Annotated[
        Path | None,
        typer.Option(help="A file of requests, one a line, or - for stdin."),
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(help="A spreadsheet of wines and descriptors, to add a note to each row of."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="A new .csv, .tsv or .xlsx file for that table.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Reviews for each request.")] = 1,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**62, help="Output i uses this seed plus i.")
    ] = None,
    strength: Annotated[
        float, typer.Option(min=0, max=3, help="How hard to steer. 0 is not at all.")
    ] = 1.0,
    trace: Annotated[
        bool, typer.Option("--trace", help="Show what steering changed, word by word.")
    ] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Write reviews with the active model, without a bot."""
    if requests and words:
        raise SommelierError("Give words or --requests, not both.")
    if table and (words or requests or trace or count > 1):
        raise SommelierError("--table takes no words, --requests, --count or --trace.")
    if output and not table:
        raise SommelierError("--output goes with --table.")
    lines = (
        ([line.removeprefix("/sommelier")] for line in _lines_of(requests))
        if requests
        else [words or []]
    )

    from sommelier import Sommelier

    settings = settings_for(context, config)
    models, options = serving(settings), settings.writing.options()
    library_for = cache(lambda name: Sommelier(models[name], home=settings.home, options=options))
    if table:
        from bot.cli.tables import pour_table

        library = library_for(DEFAULT_CORPUS)
        raise typer.Exit(pour_table(library, table, output, _or_random(seed), strength, as_json))
    parsed = _parse_all(models, library_for, lines, count, _or_random(seed))
    failed = False
    for some in batched(parsed, _ITEMS_AT_ONCE, strict=False):
        answers = {}
        for corpus in {corpus for corpus, _ in some}:
            library = library_for(corpus)
            own = [r for c, r in some if c == corpus and not isinstance(r, SommelierError)]
            answers[corpus] = (library.trace_many if trace else library.pour_many)(
                own, strength=strength
            )
        for corpus, request in some:
            if isinstance(request, SommelierError):
                failed = _report(request, as_json)
            elif isinstance(answer := next(answers[corpus]), SommelierError):
                failed = _report(answer, as_json)
            else:
                _print_answer(request, answer, as_json)
    raise typer.Exit(failed)


def _print_answer(request: Request, answer: Result | Trace, as_json: bool) -> None:
    from rich.console import Console

    from bot.chat.terminal import show
    from bot.cli.traces import trace_picture, trace_record
    from bot.commands.presentation import as_record, poured
    from sommelier import Trace

    result, trace = (answer.review, answer) if isinstance(answer, Trace) else (answer, None)
    if as_json:
        print_json(as_record(request, result) | (trace_record(trace) if trace else {}))
        return
    reply = poured(request, result)
    footer = f"{reply.footer} · seed {result.seed}"
    if trace:
        Console(highlight=False).print(trace_picture(trace, reply.title or "", footer))
    else:
        show(replace(reply, footer=footer))


@app.command()
def score(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="A tasting note.")] = None,
    texts: Annotated[
        Path | None,
        typer.Option(help="A file of notes, one a line, or - for stdin."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Guess a tasting note's points, and say which words counted most."""
    if bool(texts) == bool(words):
        raise SommelierError("Give a text or --texts, but not both.")
    lines = _lines_of(texts) if texts else [" ".join(words or [])]

    from sommelier import Sommelier

    failed = False
    for opinion in Sommelier(active_model(settings_for(context, config))).score_many(lines):
        if isinstance(opinion, SommelierError):
            failed = _report(opinion, as_json)
        elif as_json:
            print_json(opinion.model_dump())
        else:
            print(opinion)
    raise typer.Exit(failed)


@app.command()
def name(
    context: typer.Context,
    letters: Annotated[str, typer.Argument(help="Its first letters.")] = "",
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many.")] = 1,
    seed: Annotated[int | None, typer.Option(min=0, max=2**62)] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Invent grape names."""
    from sommelier import Sommelier

    library = Sommelier(active_model(settings_for(context, config)))
    requests = [library.parse(f"name {letters}")] * count
    failed = False
    for result in library.pour_many(requests, seed=_or_random(seed)):
        if isinstance(result, SommelierError):
            failed = _report(result, as_json)
        elif as_json:
            print_json({"name": result.text, "family": result.record()["family"]})
        else:
            print(result.text)
    raise typer.Exit(failed)


def _or_random(seed: int | None) -> int:
    return random.getrandbits(31) if seed is None else seed


def _lines_of(file: Path) -> Iterator[str]:
    """The first are read at once, so that a bad file is refused before a model is loaded. Of a
    line that is far too long, only enough is kept for it to be refused."""
    from generation.request.tasks import LONGEST_TYPED_TEXT

    lines = (" ".join(line.split())[: 2 * LONGEST_TYPED_TEXT] for _, line in read_lines(file))
    return chain(list(islice(lines, _ITEMS_AT_ONCE)), lines)


def _report(error: SommelierError, as_json: bool) -> bool:
    if as_json:
        print_json({"error": str(error)})
    else:
        print(error, file=sys.stderr)
    return True


def _parse_all(
    corpora: Container[str],
    library_for: Callable[[str], Sommelier],
    lines: Iterable[list[str]],
    count: int,
    seed: int,
) -> Iterator[tuple[str, Request | SommelierError]]:
    """Each with its corpus."""
    from generation.request.parsing.tasks import take_corpus

    for number, line in enumerate(lines):
        corpus, first = take_corpus("".join(line[:1]), corpora)
        try:
            request = library_for(corpus).parse([first, *line[1:]])
        except SommelierError as error:
            yield from [(corpus, error)] * count
        else:
            for copy in range(count):
                yield corpus, request.model_copy(update={"seed": seed + number * count + copy})
