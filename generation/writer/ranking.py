"""Sorts by a rank that is costly to work out, and works out as few as it can."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify_max, heappop_max, heappush_max

type Rank = tuple[float, ...]


def best_first[Item](
    items: Sequence[Item], rank: Callable[[Item], Rank], at_most: Callable[[Item], Rank]
) -> Iterator[Item]:
    """In the order of `sorted(items, key=rank, reverse=True)`. No rank may exceed `at_most`."""
    heap = [(at_most(item), -place, False) for place, item in enumerate(items)]
    heapify_max(heap)
    while heap:
        _, tie_break, is_ranked = heappop_max(heap)
        if is_ranked:
            yield items[-tie_break]
        else:
            heappush_max(heap, (rank(items[-tie_break]), tie_break, True))
