"""Our int8 kernel against the products that torch offers, over 24 layers, on one thread."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.timing import Table, medians, timed
from generation.engines.gpt2.linear import frozen_linear

_LAYERS, _INPUTS, _OUTPUTS = 24, 768, 3072
_GROUP = 128

type Layer = Callable[[Tensor], object]


def _ours(weight: Tensor) -> Layer:
    return frozen_linear(weight, torch.zeros(_OUTPUTS), low_precision=True)


def _int8_weights(weight: Tensor) -> Layer:
    whole, scales = weight.to(torch.int8), torch.ones(_OUTPUTS, dtype=torch.bfloat16)
    return lambda x: torch._weight_int8pack_mm(x.bfloat16(), whole, scales)


def _int4_weights(weight: Tensor) -> Layer:
    packed = torch._convert_weight_to_int4pack_for_cpu(weight.abs().int(), 1)
    scales = torch.ones(_INPUTS // _GROUP, _OUTPUTS, 2, dtype=torch.bfloat16)
    return lambda x: torch._weight_int4pack_mm_for_cpu(x.bfloat16(), packed, _GROUP, scales)


def _integers(weight: Tensor) -> Layer:
    whole = weight.to(torch.int8).T
    return lambda x: torch._int_mm(x.to(torch.int8), whole)


def _floats(dtype: torch.dtype, weight: Tensor) -> Layer:
    converted = weight.to(dtype, copy=True)
    return lambda x: F.linear(x.to(dtype), converted)


@torch.inference_mode()
def kernels(runs: int) -> Table:
    makers: dict[str, Callable[[Tensor], Layer]] = {
        "Sommelier's": _ours,
        "torch, packed int8 weights": _int8_weights,
        "torch, packed int4 weights": _int4_weights,
        "torch, _int_mm": _integers,
        "torch, bfloat16": partial(_floats, torch.bfloat16),
        "torch, float32": partial(_floats, torch.float32),
    }
    weight, threads = torch.randn(_OUTPUTS, _INPUTS), torch.get_num_threads()
    contenders = {
        name: timed(partial(_through, [make(weight) for _ in range(_LAYERS)]))
        for name, make in makers.items()
    }
    torch.set_num_threads(1)
    times = {rows: medians(contenders, [torch.randn(rows, _INPUTS)] * runs) for rows in (1, 4, 16)}
    torch.set_num_threads(threads)
    return [
        {"product": name, **{f"{rows} rows, ms": 1e3 * times[rows][name] for rows in times}}
        for name in makers
    ]


def _through(layers: list[Layer], x: Tensor) -> None:
    for layer in layers:
        layer(x)
