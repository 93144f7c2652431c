"""Reviews, scores and names without a bot."""

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import batched, chain, compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, active_model, print_json, serving, settings_for
from generation.errors import SommelierError
from generation.text.lines import read_lines

if TYPE_CHECKING:
    from generation.artifacts.folder import ModelFolder
    from generation.request.tasks import Request
    from generation.writer.writer import Writer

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
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Reviews for each request.")] = 1,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**62, help="Output i uses this seed plus i.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Write reviews with the active model, without a bot."""
    if requests and words:
        raise SommelierError("Give words or --requests, not both.")
    lines = (
        ([line.removeprefix("/sommelier")] for line in _lines_of(requests))
        if requests
        else [words or []]
    )

    from generation.writer.writer import Writer

    settings = settings_for(context, config)
    models = serving(settings)
    writer_for = cache(lambda corpus: Writer(models[corpus], settings.writing.options()))
    parsed = _parse_all(models, lines, count, _or_random(seed))
    failed = False
    for some in batched(parsed, _ITEMS_AT_ONCE, strict=False):
        failed |= _print_reviews(some, writer_for, as_json)
    raise typer.Exit(failed)


def _print_reviews(
    parsed: Sequence[tuple[str, Request | SommelierError]],
    writer_for: Callable[[str], Writer],
    as_json: bool,
) -> bool:
    """Returns whether any failed."""
    from bot.chat.terminal import show
    from bot.commands.presentation import as_record, poured

    futures = {
        corpus: writer_for(corpus).pour(
            [
                request
                for c, request in parsed
                if c == corpus and not isinstance(request, SommelierError)
            ]
        )
        for corpus in {corpus for corpus, _ in parsed}
    }

    failed = False
    for corpus, request in parsed:
        try:
            if isinstance(request, SommelierError):
                raise request
            review = next(futures[corpus]).result()
        except SommelierError as error:
            failed = _report(error, as_json)
        else:
            if as_json:
                print_json(as_record(request, review))
            else:
                reply = poured(request, review)
                show(replace(reply, footer=f"{reply.footer} · seed {review.seed}"))
    return failed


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

    from generation.engines.critic.critic import Critic
    from generation.request.tasks import LONGEST_TYPED_TEXT

    critic = Critic.of(active_model(settings_for(context, config)), "critic")
    limit = f"A text needs a word, and may have {LONGEST_TYPED_TEXT:,} characters at most."
    failed = False
    for notes in batched(lines, _ITEMS_AT_ONCE, strict=False):
        is_fit = [len(note) <= LONGEST_TYPED_TEXT and any(map(str.isalnum, note)) for note in notes]
        verdicts = iter(critic.judge(list(compress(notes, is_fit))))
        for fit in is_fit:
            if not fit:
                failed = _report(SommelierError(limit), as_json)
            elif as_json:
                print_json(next(verdicts).model_dump())
            else:
                print(next(verdicts))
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
    from generation.request.parsing.parser import Parser
    from generation.writer.writer import Writer

    model = active_model(settings_for(context, config))
    request, first = Parser(model.lexicon).parse(f"name {letters}"), _or_random(seed)
    failed = False
    for future in Writer(model).pour(request.again(seed=first + n) for n in range(count)):
        if isinstance(error := future.exception(), SommelierError):
            failed = _report(error, as_json)
        elif as_json:
            print_json({"name": future.result().text, "family": future.result().record()["family"]})
        else:
            print(future.result().text)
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
    models: Mapping[str, ModelFolder], lines: Iterable[list[str]], count: int, seed: int
) -> Iterator[tuple[str, Request | SommelierError]]:
    """Each with its corpus."""
    from generation.request.parsing.parser import Parser
    from generation.request.parsing.tasks import take_corpus

    parser_for = cache(lambda corpus: Parser(models[corpus].lexicon))
    for number, line in enumerate(lines):
        corpus, first = take_corpus("".join(line[:1]), models)
        try:
            request = parser_for(corpus).parse_arguments([first, *line[1:]])
        except SommelierError as error:
            yield from [(corpus, error)] * count
        else:
            for copy in range(count):
                yield corpus, request.model_copy(update={"seed": seed + number * count + copy})
