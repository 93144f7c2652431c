"""Builds the code that runs several of GPT-2's blocks in one call.

It is `block.Block`'s forward pass without torch between the products, where a step of a few
rows would spend most of its time.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from llvmlite import ir

from generation.engines.gpt2.int8.code import (
    F32,
    I32,
    I64,
    VOID,
    Array,
    Code,
    Floats,
    Integers,
    Value,
)
from generation.engines.gpt2.int8.product import MULTIPLY, ROUNDER, Layer
from generation.engines.gpt2.int8.targets import INPUTS_AT_ONCE, Target

LANES = INPUTS_AT_ONCE


class Shape(NamedTuple):
    heads: int
    head_width: int
    epsilon: float

    @property
    def width(self) -> int:
        return self.heads * self.head_width

    @property
    def function(self) -> str:
        return "_".join(map(str, ("blocks", *self)))


class Block(NamedTuple):
    """The addresses of a `block.Parts`."""

    norm_1: Floats
    """[gain and bias, width]"""
    attention_in: Integers
    attention_out: Integers
    norm_2: Floats
    widen: Integers
    narrow: Integers


class Arguments(NamedTuple):
    blocks: Integers
    layers: Value
    rows: Value
    new: Value
    """How many tokens each row has."""
    positions: Integers
    """[rows, new]"""
    x: Floats
    """[rows, new, width]"""
    outputs: Floats
    output_stride: Value
    """From one layer's output to the next's, or 0 to keep only the last."""
    cache: Floats
    """[layers, keys and values, rows, heads, length, head width]"""
    layer_stride: Value
    values_stride: Value
    row_stride: Value
    head_stride: Value
    length: Value
    projected: Floats
    """This and the rest are left as the last block made them. See `block.Trace`."""
    attention: Floats
    """[rows, heads, length], of each row's last token."""
    attended: Floats
    widened: Floats
    product_input: Floats
    """With `product_output`, scratch space as large as `widened`."""
    product_output: Floats


def build(target: Target, shape: Shape) -> ir.Module:
    module = ir.Module()
    _Blocks(Code(module, shape.function), target, shape)
    return module


class _Blocks:
    def __init__(self, code: Code, target: Target, shape: Shape) -> None:
        args = code.unpack(Arguments, code.arguments)
        self._code, self._target, self._shape, self._args = code, target, shape, args
        self._tokens, width = args.rows * args.new, shape.width
        self._scores = code.scratch(F32, args.length + LANES)
        with code.loop(args.layers) as layer:
            block = code.unpack(Block, args.blocks + layer * len(Block._fields))
            out = args.outputs + layer * args.output_stride
            below = (out + args.output_stride * -1).address
            x = Array(layer.equals(0).choose(args.x.address, below), F32)
            normed, mixed, activated = args.product_output, args.product_input, args.product_input

            self._normalise(x, block.norm_1, normed)
            self._multiply(block.attention_in, normed, args.projected)
            self._attend(args.cache + layer * args.layer_stride, block.attention_in, mixed)
            self._add(block.attention_out, mixed, x, args.attended)
            self._normalise(args.attended, block.norm_2, normed)

            def activate(product: Value, token: Value, place: Value) -> None:
                activated[token * (4 * width) + place] = _gelu(product)

            self._multiply(block.widen, normed, args.widened, activate, 4 * width)
            self._add(block.narrow, activated, args.attended, out)
        code.finish()

    def _normalise(self, x: Array, norm: Array, out: Array) -> None:
        code, width = self._code, self._code.constant(I64, self._shape.width)

        def mean(term: Callable[[Value], Value]) -> Value:
            total = code.variable(code.constant(F32, 0, LANES))
            with code.loop(width, LANES) as place:
                total[0] += term(row.lanes(place, LANES))
            return total[0].reduce("fadd") / self._shape.width

        first, last = code.share(self._tokens)
        with code.loop(last, start=first) as token:
            row = x + token * width
            centre = mean(lambda values: values)
            variance = mean(lambda values: (values - centre) * (values - centre))
            inverse = code.constant(F32, 1) / (variance + self._shape.epsilon).intrinsic("sqrt")
            with code.loop(width, LANES) as place:
                gain, bias = norm.lanes(place, LANES), norm.lanes(width + place, LANES)
                standard = (row.lanes(place, LANES) - centre) * inverse
                out[token * width + place] = standard.times_plus(gain, bias)
        code.wait_for_all_threads()

    def _add(self, layer: Array, x: Array, residual: Array, out: Array) -> None:
        def add(product: Value, token: Value, place: Value) -> None:
            place += token * self._shape.width
            out[place] = product + residual.lanes(place, LANES)

        self._multiply(layer, x, self._args.product_output, add, self._shape.width)

    def _multiply(
        self,
        layer: Array,
        x: Array,
        out: Array,
        then: Callable[[Value, Value, Value], None] | None = None,
        outputs: int = 0,
    ) -> None:
        """Each thread passes the outputs that it made to `then`, with their token and place."""
        code, panel = self._code, self._target.panel
        code.call(MULTIPLY, VOID, code.pack(layer, x, out, self._tokens).address)
        if then:
            stride = code.unpack(Layer, layer).outputs
            first, last = code.share(stride // panel)
            with (
                code.loop(self._tokens) as token,
                code.loop((last * panel).at_most(outputs), LANES, first * panel) as place,
            ):
                then(out.lanes(token * stride + place, LANES), token, place)
        code.wait_for_all_threads()

    def _attend(self, cache: Array, attention_in: Array, mixed: Array) -> None:
        """A thread takes whole heads, so a token finds the keys of those before it in place."""
        code, args, (heads, size, _) = self._code, self._args, self._shape
        stride, width = code.unpack(Layer, attention_in).outputs, self._shape.width
        first, last = code.share(args.rows * heads)
        with code.loop(last, start=first) as item, code.loop(args.new) as nth:
            row, head = item // heads, item % heads
            token = row * args.new + nth
            keys = cache + row * args.row_stride + head * args.head_stride
            values, position = keys + args.values_stride, args.positions[token]
            query, key, value = (
                args.projected.lanes(token * stride + head * size + n * width, size)
                for n in range(3)
            )
            keys[position * size], values[position * size] = key, value
            weights = args.attention + item * args.length
            self._weigh(query * size**-0.5, keys, position + 1, weights)
            total = code.variable(code.constant(F32, 0, size))
            with code.loop(position + 1) as past:
                total[0] = values.lanes(past * size, size).times_plus(weights[past], total[0])
            mixed[token * width + head * size] = total[0]
        code.wait_for_all_threads()

    def _weigh(self, query: Value, keys: Array, seen: Value, weights: Array) -> None:
        """The softmax over the first `seen` keys, and zero for the rest."""
        code, size, scores = self._code, self._shape.head_width, self._scores
        highest = code.variable(code.constant(F32, -math.inf))
        with code.loop(seen) as past:
            scores[past] = score = (keys.lanes(past * size, size) * query).reduce("fadd")
            highest[0] = score.at_least(highest[0])
        scores[seen] = code.constant(F32, -math.inf, LANES)
        total = code.variable(code.constant(F32, 0, LANES))
        with code.loop(seen, LANES) as past:
            scores[past] = odds = _exp(scores.lanes(past, LANES) - highest[0])
            total[0] += odds
        inverse = code.constant(F32, 1) / total[0].reduce("fadd")
        with code.loop(self._args.length) as past:
            weights[past] = (past < seen).choose(scores[past] * inverse, 0)


def _gelu(x: Value) -> Value:
    """GPT-2's, with its tanh written as a sigmoid."""
    slope = -2 * math.sqrt(2 / math.pi)
    return x / (_exp(x * (x * x).times_plus(0.044715 * slope, slope)) + 1)


def _exp(x: Value) -> Value:
    """To five digits. It stops at e^±60, short of the subnormal numbers, which are slow."""
    power = x.at_least(-60).at_most(60) * math.log2(math.e)
    whole = power + ROUNDER
    rest = (power - (whole - ROUNDER)) * math.log(2)
    series = rest.times_plus(1 / 120, 1 / 24)
    for n in (3, 2, 1, 0):
        series = series.times_plus(rest, 1 / math.factorial(n))
    exponent = whole.cast("bitcast", I32) * 2**23
    return (series.cast("bitcast", I32) + exponent).cast("bitcast", F32)
