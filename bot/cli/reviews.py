"""Reviews, scores and names without a bot."""

import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, active_model, print_json, serving, settings_for
from generation.errors import SommelierError

if TYPE_CHECKING:
    from generation.artifacts.folder import ModelFolder
    from generation.request.tasks import Request

app = typer.Typer()


@app.command()
def pour(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="As in chat: pinot positive")] = None,
    requests: Annotated[
        typer.FileText | None,
        typer.Option(encoding="utf-8-sig", help="A file of requests, one a line, or - for stdin."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Reviews for each request.")] = 1,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**62, help="Output i uses this seed plus i.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Write reviews with the active model, without a bot."""
    from bot.chat.terminal import show
    from bot.commands.presentation import poured
    from generation.writer.writer import Writer

    if requests and words:
        raise SommelierError("Give words or --requests, not both.")
    lines = [[line.removeprefix("/sommelier")] for line in _lines_of(requests or [])]
    settings = settings_for(context, config)
    models = serving(settings)
    parsed = list(_parse_all(models, lines if requests else [words or []], count, _or_random(seed)))
    futures = {
        corpus: Writer(models[corpus], settings.writing.options()).pour(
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
                hidden = ["options", "resolved", *["notice"] * (not review.notice)]
                print_json({k: v for k, v in review.record().items() if k not in hidden})
            else:
                reply = poured(request, review)
                show(replace(reply, footer=f"{reply.footer} · seed {review.seed}"))
    raise typer.Exit(failed)


@app.command()
def score(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="A tasting note.")] = None,
    texts: Annotated[
        typer.FileText | None,
        typer.Option(encoding="utf-8-sig", help="A file of notes, one a line, or - for stdin."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Guess a tasting note's points, and say which words counted most."""
    from generation.engines.critic.critic import Critic
    from generation.request.tasks import LONGEST_TYPED_TEXT

    if bool(texts) == bool(words):
        raise SommelierError("Give a text or --texts, but not both.")
    notes = _lines_of(texts) if texts else [" ".join(words or [])]
    critic = Critic.of(active_model(settings_for(context, config)), "critic")
    is_fit = [len(note) <= LONGEST_TYPED_TEXT and any(map(str.isalnum, note)) for note in notes]
    verdicts = iter(critic.judge([note for note, fit in zip(notes, is_fit, strict=True) if fit]))
    for fit in is_fit:
        if not fit:
            limit = f"A text needs a word, and may have {LONGEST_TYPED_TEXT:,} characters at most."
            _report(SommelierError(limit), as_json)
        elif as_json:
            print_json(next(verdicts).model_dump())
        else:
            print(next(verdicts))
    raise typer.Exit(not all(is_fit))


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


def _lines_of(file: Iterable[str]) -> list[str]:
    try:
        return [line.strip() for line in file if line.strip()]
    except UnicodeDecodeError:
        raise SommelierError("That file is not UTF-8 text.") from None


def _report(error: SommelierError, as_json: bool) -> bool:
    if as_json:
        print_json({"error": str(error)})
    else:
        print(error, file=sys.stderr)
    return True


def _parse_all(
    models: Mapping[str, ModelFolder], lines: list[list[str]], count: int, seed: int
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
