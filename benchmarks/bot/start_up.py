"""One answer from a new process, start to finish, once the files that it reads are cached."""

import resource
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import Table, seconds
from tests.support.home import SOMMELIER

_REQUESTS = ("grenache markov", "what is barolo?", "grenache")
_IN_PYTHON = (
    "import sys; from sommelier import Sommelier; print(Sommelier().pour(sys.argv[1]).text)"
)
_COMMANDS = {"pour": [*SOMMELIER, "pour"], "Python": [sys.executable, "-c", _IN_PYTHON]}


async def start_up(_home: Path, is_short: bool) -> Table:
    table: Table = []
    for request in _REQUESTS:
        table.append({"seconds": request})
        for name, command in _COMMANDS.items():
            runs = [_timed([*command, request]) for _ in range(4 if is_short else 8)][1:]
            wall, processor = map(statistics.median, zip(*runs, strict=True))
            table[-1] |= {name: wall, f"{name}, CPU": processor}
    return table


def _timed(command: list[str]) -> tuple[float, float]:
    """By the clock, and on the processor."""
    before = _children_seconds()
    wall = seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))
    return wall, _children_seconds() - before


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
