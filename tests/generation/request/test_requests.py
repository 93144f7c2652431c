"""What people type, from the parser to the record that `pour --json` prints.

Each line of requests.tsv is a request and what must hold: `KEY=PATTERN` is found in that key,
`says` and `never` are about the text, `words` is the most that it may have.
"""

import re
from pathlib import Path

import pytest

from bot.commands.presentation import as_record
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.tasks import ProseRequest
from generation.writer.writer import Writer

LINES = (Path(__file__).parent / "requests.tsv").read_text("utf-8").splitlines()[1:]
CASES = [line.split("\t") for line in LINES]


@pytest.fixture(scope="module")
def parser(house):
    return Parser(house.lexicon)


@pytest.fixture(scope="module")
def writer(house):
    return Writer(house)


def holds(part, record):
    key, _, pattern = part.partition("=")
    if key == "words":
        return len(record["text"].split()) <= int(pattern)
    value = record["text"] if key in ("says", "never") else record.get(key)
    return bool(re.search(pattern, str(value), re.IGNORECASE)) != (key == "never")


@pytest.mark.parametrize(("text", "expected"), CASES, ids=[text for text, _ in CASES])
def test_a_request_is_answered_as_asked(parser, writer, text, expected):
    if expected == "refused":
        with pytest.raises(SommelierError):
            parser.parse(text)
        return
    request = parser.parse(text)
    changes = {"engine": "markov"} if isinstance(request, ProseRequest) else {}
    seeds = range(1 if request.task == "haiku" else 4)
    requests = [request.again(seed=seed, **changes) for seed in seeds]
    for future in writer.pour(requests):
        result = future.result().model_copy(update={"set_aside": ()})
        record = as_record(request, result)
        assert [part for part in expected.split("; ") if not holds(part, record)] == [], record
