"""Takes a draft back to the start of its clause when the flaw head dislikes where it is going.

The cache needs no undoing, since a row attends to nothing past its own position.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from generation.engines.gpt2.columns import Columns
from generation.options import Rewinding

_FADE = 0.8
_CHARGE_FOR_A_REWIND = 2  # in tokens, so that even the shortest rewinds run out


@dataclass
class Rewinds[State: Columns](Columns):
    saved: State
    """Each row as it was when its clause began."""
    alarm: Tensor
    """The clause's hazards so far, the earlier ones faded."""
    written: Tensor
    """Tokens since it was saved."""
    undone: Tensor
    """Tokens taken back in all."""

    @classmethod
    def of(cls, state: State, rows: int) -> Self:
        return cls(state, *torch.zeros(3, rows))

    def decide(self, hazard: Tensor, at_pause: Tensor, rewinding: Rewinding) -> Tensor:
        """Which rows are to go back, given the hazard of each one's last token. The caller saves
        any other that is at a pause."""
        alarm = _FADE * self.alarm + hazard
        undone = self.undone + self.written + _CHARGE_FOR_A_REWIND
        goes_back = (hazard > 0) & (alarm > rewinding.alarm) & (self.written > 0)
        goes_back &= undone <= rewinding.tokens
        self.undone.copy_(torch.where(goes_back, undone, self.undone))
        self.alarm.copy_(alarm * ~(goes_back | at_pause))
        self.written.copy_((self.written * ~at_pause + 1) * ~goes_back)
        return goes_back
