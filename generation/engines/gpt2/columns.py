"""State for many rows at once, kept in tensors so that a step never has to leave the device."""

from collections.abc import Callable, Container, Sequence
from typing import Any, Self

import torch
from torch import Tensor


class Columns:
    """Base of dataclasses whose fields are tensors of one entry a row, or other `Columns`."""

    def __getitem__(self, rows: slice | Tensor) -> Self:
        """A slice shares memory with the whole, so writing to it in place changes both."""
        return self._map(lambda column: column[rows])

    def __setitem__(self, rows: slice | Tensor, other: Self) -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(other, name)

    def copy_where(self, rows: Tensor, other: Self, skipped: Container[str]) -> None:
        """In place, for the rows that the mask marks, and with shapes that do not depend on it."""
        for name, column in vars(self).items():
            if name in skipped:
                continue
            if isinstance(column, Columns):
                column.copy_where(rows, getattr(other, name), skipped)
            else:
                mask = rows.view(-1, *[1] * (column.dim() - 1)) if column.dim() > 1 else rows
                torch.where(mask, getattr(other, name), column, out=column)

    def to(self, device: torch.device) -> Self:
        return self._map(lambda column: column.to(device))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {name: [getattr(part, name) for part in parts] for name in vars(parts[0])}
        return cls(
            **{
                name: same[0].joined(same) if isinstance(same[0], Columns) else torch.cat(same)
                for name, same in columns.items()
            }
        )

    def _map(self, change: Callable[[Any], Any]) -> Self:
        return type(self)(**{name: change(column) for name, column in vars(self).items()})
