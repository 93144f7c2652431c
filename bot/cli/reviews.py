"""`sommelier pour`: reviews without a bot."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, active_model, print_json, settings_for
from generation.errors import SommelierError

if TYPE_CHECKING:
    from bot.parsing.parser import Parser
    from generation.request import Request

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
    import random

    from bot import replies
    from bot.chat.terminal import show
    from bot.parsing.parser import Parser
    from generation.writer import Writer

    if requests and words:
        raise SommelierError("Give words or --requests, not both.")
    try:
        lines = [
            [line.strip().removeprefix("/sommelier")] for line in requests or [] if line.strip()
        ]
    except UnicodeDecodeError:
        raise SommelierError("The requests file is not UTF-8 text.") from None
    settings = settings_for(context, config)
    model = active_model(settings)
    first_seed = random.getrandbits(31) if seed is None else seed
    parsed = list(
        _parse_all(Parser(model.lexicon), lines if requests else [words or []], count, first_seed)
    )
    writer = Writer(model, settings.writing.options())
    futures = writer.pour(item for item in parsed if not isinstance(item, SommelierError))

    failed = False
    for request in parsed:
        try:
            if isinstance(request, SommelierError):
                raise request
            review = next(futures).result()
        except SommelierError as error:
            failed = True
            if as_json:
                print_json({"error": str(error)})
            else:
                print(error, file=sys.stderr)
        else:
            if as_json:
                print_json(review.model_dump(exclude={"options"}, exclude_none=True))
            else:
                reply = replies.poured(request, review)
                show(replace(reply, footer=f"{reply.footer} · seed {review.seed}"))
    raise typer.Exit(failed)


def _parse_all(
    parser: "Parser", lines: list[list[str]], count: int, seed: int
) -> Iterator["Request | SommelierError"]:
    for number, line in enumerate(lines):
        try:
            request = parser.parse_arguments(line)
        except SommelierError as error:
            yield from [error] * count
        else:
            for copy in range(count):
                yield request.model_copy(update={"seed": seed + number * count + copy})
