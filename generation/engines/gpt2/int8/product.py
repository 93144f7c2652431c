"""Builds the code for `out = x @ weight.T + bias`, with each row of x rounded to bytes.

Each OpenMP thread takes its share of the weights' panels, and rounds the rows for itself, which
costs less than waiting for the others would.
"""

from functools import reduce
from itertools import product
from operator import add
from typing import NamedTuple

from llvmlite import ir

from generation.engines.gpt2.int8.code import (
    F32,
    I8,
    I16,
    I32,
    I64,
    Array,
    Bytes,
    Code,
    Floats,
    Integers,
    Value,
    vector,
)
from generation.engines.gpt2.int8.targets import INPUTS_AT_ONCE, PLANES, Target

MULTIPLY = "multiply"
ROUNDER = 1.5 * 2**23  # adding it leaves a float's nearest integer in its lowest bits
_TILES_ROUNDED_TOGETHER = 16
_STEPS = 254  # one of a byte's 255 goes to making zero exact
_CACHE_LINE = 64


class Layer(NamedTuple):
    """See `packing.Packed`."""

    panels: Bytes
    columns: Floats
    inputs: Value
    outputs: Value
    """Rounded up to whole panels."""


class Arguments(NamedTuple):
    layer: Integers
    x: Floats
    """[rows, inputs]"""
    out: Floats
    """[rows, outputs]"""
    rows: Value


def build(target: Target) -> ir.Module:
    module = ir.Module()
    _Product(Code(module, MULTIPLY), target)
    return module


class _Product:
    def __init__(self, code: Code, target: Target) -> None:
        self._code, self._target = code, target
        args = code.unpack(Arguments, code.arguments)
        layer = self._layer = code.unpack(Layer, args.layer)
        together = _TILES_ROUNDED_TOGETHER * target.rows
        self._bytes = code.scratch(I8, layer.inputs * together)
        most = code.constant(I64, together)
        self._scales, self._zeros = code.scratch(F32, most), code.scratch(F32, most)
        first, last = code.share(layer.outputs // target.panel)

        with code.loop(args.rows, together) as top:
            rows = (args.rows - top).at_most(most)
            with code.loop(rows) as row:
                self._round(args.x + (top + row) * layer.inputs, row)
            tiles = (rows + (target.rows - 1)) // target.rows
            # Several tiles each prefetch their part of the next panel, so that memory is never
            # idle. One tile alone is better left to the processor.
            pace = (tiles > 1).choose(code.constant(I64, _CACHE_LINE) // tiles, 0)
            size = layer.inputs * (target.panel // PLANES)
            with code.loop(last, start=first) as panel, code.loop(tiles) as tile:
                row, output = tile * target.rows, panel * target.panel
                weights = layer.panels + panel * size
                ahead = weights + size + size // _CACHE_LINE * pace * tile
                out = args.out + (top + row) * layer.outputs + output
                for height in range(1, target.rows + 1):
                    with code.when((rows - row).at_most(target.rows).equals(height)):
                        sums = self._tile(row, height, weights, ahead, pace)
                        self._store(sums, row, layer.columns + output, out)
        code.finish()

    def _round(self, x: Array, row: Value) -> None:
        """One row of x, as `scale * (byte - zero)`. Rows are interleaved in tiles, so that a tile
        reads from one address."""
        code, target, inputs, lanes = self._code, self._target, self._layer.inputs, INPUTS_AT_ONCE
        low, high = (code.variable(code.constant(F32, 0, lanes)) for _ in range(2))
        with code.loop(inputs, lanes) as place:
            values = x.lanes(place, lanes)
            low[0], high[0] = values.at_most(low[0]), values.at_least(high[0])
        lowest = low[0].reduce("fmin")
        scale = (high[0].reduce("fmax") - lowest) / _STEPS + 1e-30
        inverse = code.constant(F32, 1) / scale
        zero = (lowest * inverse * -1).intrinsic("ceil") - 128 * target.signed_inputs
        self._scales[row], self._zeros[row] = scale, zero

        within = row % target.rows
        rounded = self._bytes + (row - within) * inputs + within * lanes
        with code.loop(inputs, lanes) as place:
            scaled = x.lanes(place, lanes).times_plus(inverse, zero + ROUNDER)
            rounded[place * target.rows] = scaled.cast("bitcast", I32).cast("trunc", I8)

    def _tile(
        self, row: Value, height: int, weights: Array, ahead: Array, pace: Value
    ) -> dict[tuple[int, int], Array]:
        """The sums for a few rows by one panel."""
        code, target, lanes = self._code, self._target, self._target.lanes
        cells = product(range(height), range(target.vectors))
        sums = {cell: code.variable(code.constant(I32, 0, lanes)) for cell in cells}
        plane_size = self._layer.inputs * self._layer.outputs // PLANES
        planes, fetched = [plane_size * n for n in range(PLANES)], code.variable(ahead.address)
        with code.loop(self._layer.inputs, INPUTS_AT_ONCE) as place:
            for _ in range(0, 4 * target.panel, _CACHE_LINE):
                line = Array(fetched[0], I8)
                for plane in planes:
                    (line + plane).prefetch()
                fetched[0] = (line + pace).address
            inputs = self._bytes + row * self._layer.inputs + place * target.rows
            part, fours = weights + place * (target.panel // PLANES), range(0, INPUTS_AT_ONCE, 4)
            columns = [
                [(part + plane).lanes(4 * lanes * n, 4 * lanes) for plane in planes]
                for n in range(target.vectors)
            ]
            for (down, across), total in sums.items():
                quads = [
                    (inputs + (down * INPUTS_AT_ONCE + four)).read(I32).splat(lanes)
                    for four in fours
                ]
                quads = [quad.cast("bitcast", I8, 4 * lanes) for quad in quads]
                total[0] = self._dot(total[0], list(zip(quads, columns[across], strict=True)))
        return sums

    def _dot(self, total: Value, pairs: list[tuple[Value, Value]]) -> Value:
        code, kind = self._code, total.raw.type
        if dot := self._target.dot:
            return reduce(lambda so_far, pair: code.call(dot, kind, so_far, *pair), pairs, total)
        # Packing sees to it that these sums fit in 16 bits, which saves three widenings in four.
        halves = vector(I16, 2 * self._target.lanes)
        narrow = reduce(add, (code.call("llvm.x86.avx2.pmadd.ub.sw", halves, *p) for p in pairs))
        ones = code.constant(I16, 1, halves.count)
        return total + code.call("llvm.x86.avx2.pmadd.wd", kind, narrow, ones)

    def _store(
        self, sums: dict[tuple[int, int], Array], row: Value, columns: Array, out: Array
    ) -> None:
        lanes, outputs = self._target.lanes, self._layer.outputs
        for (down, across), total in sums.items():
            scale, weight_sum, bias = (
                columns.lanes(outputs * n + lanes * across, lanes) for n in range(3)
            )
            exact = total[0].cast("sitofp", F32) - weight_sum * self._zeros[row + down]
            result = exact.times_plus(scale * self._scales[row + down], bias)
            out[outputs * down + lanes * across] = result
