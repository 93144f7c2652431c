"""Reads someone's own requests, for `evaluate` to measure a model on."""

import math
from collections.abc import Iterable
from pathlib import Path

from generation.artifacts.lexicon import Lexicon
from generation.dials.dial import Dial
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.tasks import ReviewRequest
from generation.text.lines import read_lines

FEWEST_REVIEWS = 30


def read_requests(file: Path, lexicon: Lexicon, dials: Iterable[Dial] = ()) -> list[ReviewRequest]:
    """One a line, as in chat. A short list is asked several times over, with other seeds."""
    parser, requests = Parser(lexicon).with_dials(dials), []
    for number, line in read_lines(file):
        try:
            request = parser.parse(line.strip().removeprefix("/sommelier"))
            if not isinstance(request, ReviewRequest):
                raise SommelierError("Only reviews can be measured.")
            if request.set_aside:
                raise SommelierError(f"I did not understand: {', '.join(request.set_aside)}.")
        except SommelierError as error:
            raise SommelierError(f"{file}, line {number}: {error}") from None
        requests.append(request)
    if not requests:
        raise SommelierError(f"{file} has no requests.")
    repeated = requests * math.ceil(FEWEST_REVIEWS / len(requests))
    return [request.model_copy(update={"seed": seed}) for seed, request in enumerate(repeated)]
