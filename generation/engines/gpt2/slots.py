"""A table on the device whose entries are lent to the rows that need them.

A taste or an attribute model has a number for every token, which is too much to copy into each
row. A row holds the index of its entry instead, and rows that are alike share one.
"""

from collections import Counter
from collections.abc import Callable, Hashable

import torch
from torch import Tensor


class Slots:
    def __init__(self, capacity: int, shape: tuple[int, ...], device: torch.device) -> None:
        """`capacity` is the most that are ever held at once."""
        self.table = torch.empty(capacity, *shape, device=device)
        self._indices: dict[Hashable, int] = {}
        """The least recently used comes first. An entry stays until its place is needed."""
        self._holders: Counter[Hashable] = Counter()

    def __getitem__(self, key: Hashable) -> int:
        return self._indices[key]

    def hold(self, key: Hashable, values: Callable[[], Tensor]) -> int:
        if (index := self._indices.pop(key, None)) is None:
            entry, index = values(), len(self._indices)
            if index == len(self.table):
                index = self._indices.pop(next(k for k in self._indices if k not in self._holders))
            self.table[index] = entry
        self._indices[key] = index
        self._holders[key] += 1
        return index

    def release(self, key: Hashable) -> None:
        self._holders -= Counter([key])
