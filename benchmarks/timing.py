"""What every benchmark shares: a stopwatch, and the shape of a table."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping

type Table = list[dict[str, str | float | None]]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians[Case](
    contenders: Mapping[str, Callable[[Case], float]], cases: Iterable[Case]
) -> dict[str, float]:
    """Each returns its own time. They take turns, so that a busy spell slows all alike."""
    times = [{name: run(case) for name, run in contenders.items()} for case in cases]
    return {name: statistics.median(turn[name] for turn in times) for name in contenders}


def timed[Case](work: Callable[[Case], object]) -> Callable[[Case], float]:
    return lambda case: seconds(lambda: work(case))
