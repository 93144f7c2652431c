"""How long work says where it stands, whoever is showing it."""

from collections.abc import Callable, Iterable, Iterator

type Progress = Callable[[str, float, str], None]
"""Takes the stage, the share of it that is done, and a remark."""


def tracked[Item](
    items: Iterable[Item], total: int, stage: str, progress: Progress
) -> Iterator[Item]:
    progress(stage, 0.0, "")
    for done, item in enumerate(items, start=1):
        progress(stage, done / total, "")
        yield item
