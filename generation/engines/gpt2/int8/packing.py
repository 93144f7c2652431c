"""Rounds a layer's weights to bytes, and lays them out in the order that the kernel reads them."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.int8.targets import INPUTS_AT_ONCE, PLANES, Target

_LARGEST_WEIGHT = 127
# AVX2 adds eight products with inputs of up to 255 in 16 bits, so the eight weights of one sign may
# add up to 128. Rounding can add a half to each.
_LARGEST_SUM = 128 - 4


class Packed(NamedTuple):
    panels: Tensor
    """int8 [planes, outputs / panel, inputs / 16, panel, 4]"""
    columns: Tensor
    """float32 [3, outputs]: each output's scale, the sum of its int8 weights, and its bias."""

    def to_bytes(self) -> Tensor:
        return torch.cat([part.flatten().view(torch.uint8) for part in self])

    @classmethod
    def from_bytes(cls, data: Tensor, inputs: int, target: Target) -> Packed:
        outputs = len(data) // (inputs + 3 * torch.float32.itemsize)
        panels, columns = data.tensor_split([inputs * outputs])
        return cls(
            panels.view(torch.int8).view(PLANES, outputs // target.panel, -1, target.panel, 4),
            columns.view(torch.float32).view(3, outputs),
        )


def pack(weight: Tensor, bias: Tensor, target: Target) -> Packed:
    """`weight` is [outputs, inputs]. Outputs are padded to whole panels."""
    weight = weight.T.contiguous()
    scratch = weight.abs()  # used again, since fresh pages cost more than the arithmetic does
    if target.dot:
        scales = scratch.amax(0) / _LARGEST_WEIGHT
    else:
        lanes = (torch.arange(INPUTS_AT_ONCE) // 2 % 2 == torch.arange(2)[:, None]).float()
        sizes, sums = (lanes @ w.unflatten(0, (-1, INPUTS_AT_ONCE)) for w in (scratch, weight))
        scales = sizes.add_(sums.abs_()).amax((0, 1)) / (2 * _LARGEST_SUM)
    whole = torch.div(weight, scales.clamp(min=1e-12), out=scratch).round_().to(torch.int8)
    totals, squares = scratch.sum(0), scratch.square_().sum(0)
    scales = scratch.copy_(whole).mul_(weight).sum(0) / squares.clamp(min=1)  # the best fit
    spare = -len(bias) % target.panel
    panels = F.pad(whole, (0, spare)).unflatten(1, (-1, target.panel))
    return Packed(
        panels.unflatten(0, (-1, PLANES, 4)).permute(1, 3, 0, 4, 2).contiguous(),
        F.pad(torch.stack([scales, totals, bias]).float(), (0, spare)),
    )


def unpack(packed: Packed) -> Tensor:
    """The rounded weights, as float32 [padded outputs, inputs]."""
    whole = packed.panels.permute(2, 0, 4, 1, 3).reshape(-1, packed.columns.shape[1])
    return (whole * packed.columns[0]).T
