"""Builds the kernel's code: `out = x @ weight.T + bias`, with each row of x rounded to bytes.

Weights are stored in panels, [outputs / panel, inputs / 4, panel, 4], so that they are read once
and in order. Each of torch's OpenMP threads takes its share of the panels, and rounds the rows
for itself, which costs less than waiting for the others would.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

from llvmlite import ir

from generation.engines.gpt2.int8.targets import Target

ENTRY = "multiply"
INPUTS_AT_ONCE = 16
_ROWS_ROUNDED_TOGETHER = 32
_ROWS_IN_A_TILE = 4
_PREFETCH_BYTES = 2048
_STEPS = 254  # one of a byte's 255 goes to making zero exact
_ROUNDER = 1.5 * 2**23  # adding it leaves a float's nearest integer in its lowest bits

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))
F32, POINTER, VOID = ir.FloatType(), ir.PointerType(), ir.VoidType()
type Value = Any


class Arguments(NamedTuple):
    x: Value
    """float32 [rows, inputs]"""
    out: Value
    """float32 [rows, outputs]"""
    weights: Value
    """int8, in panels."""
    columns: Value
    """float32 [3, outputs]: each output's scale, the sum of its int8 weights, and its bias."""
    rows: Value
    inputs: Value
    outputs: Value
    threads: Value


_ARGUMENTS = ir.LiteralStructType([POINTER] * 4 + [I64] * 4)


def build(target: Target) -> ir.Module:
    module = ir.Module()
    share = _ThreadShare(module, target).function
    entry = ir.Function(module, ir.FunctionType(VOID, _ARGUMENTS.elements), ENTRY)
    code = _Builder(entry.append_basic_block())
    packed, pointer = ir.Constant(_ARGUMENTS, None), code.alloca(_ARGUMENTS)
    for place, argument in enumerate(entry.args):
        packed = code.insert_value(packed, argument, place)
    code.store(packed, pointer)
    threads = code.trunc(Arguments(*entry.args).threads, I32)
    code.call_named("GOMP_parallel", VOID, share, pointer, threads, I32(0))
    code.ret_void()
    return module


class _Builder(ir.IRBuilder):  # type: ignore[misc]
    def call_named(self, name: str, returns: ir.Type, *arguments: Value) -> Value:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.call(function, arguments)

    def variable(self, initial: Value) -> Value:
        with self.goto_entry_block():
            pointer = self.alloca(initial.type)
        self.store(initial, pointer)
        return pointer

    def at(self, pointer: Value, element: ir.Type, *offsets: Value) -> Value:
        for offset in offsets:
            pointer = self.gep(pointer, [offset], source_etype=element)
        return pointer

    def read(self, pointer: Value, kind: ir.Type) -> Value:
        return self.load(pointer, align=1, typ=kind)

    def splat(self, value: Value, lanes: int) -> Value:
        first = self.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
        return self.shuffle_vector(first, first, ir.VectorType(I32, lanes)(None))

    def least(self, first: Value, second: Value) -> Value:
        return self.select(self.icmp_signed("<", first, second), first, second)

    @contextmanager
    def loop(self, start: Value, stop: Value, step: int = 1) -> Iterator[Value]:
        counter = self.variable(start)
        test, body, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        index = self.load(counter)
        self.cbranch(self.icmp_signed("<", index, stop), body, after)
        self.position_at_end(body)
        yield index
        self.store(self.add(index, I64(step)), counter)
        self.branch(test)
        self.position_at_end(after)


class _ThreadShare:
    """The function that each thread runs."""

    def __init__(self, module: ir.Module, target: Target) -> None:
        self.function = ir.Function(module, ir.FunctionType(VOID, [POINTER]), "share")
        code = self._code = _Builder(self.function.append_basic_block())
        packed = code.load(self.function.args[0], typ=_ARGUMENTS)
        args = Arguments(*(code.extract_value(packed, n) for n in range(len(Arguments._fields))))
        self._target, self._args = target, args
        self._bytes = self._stack(I8, code.mul(args.inputs, I64(_ROWS_ROUNDED_TOGETHER)))
        self._scales, self._zeros = (self._stack(F32, _ROWS_ROUNDED_TOGETHER) for _ in range(2))
        thread, threads = (
            code.zext(code.call_named(name, I32), I64)
            for name in ("omp_get_thread_num", "omp_get_num_threads")
        )
        panels = code.udiv(args.outputs, I64(target.panel))
        first, last = (
            code.udiv(code.mul(panels, n), threads) for n in (thread, code.add(thread, I64(1)))
        )
        body = code.append_basic_block()
        code.branch(body)
        code.position_at_end(body)

        with code.loop(I64(0), args.rows, _ROWS_ROUNDED_TOGETHER) as top:
            rows = code.least(code.sub(args.rows, top), I64(_ROWS_ROUNDED_TOGETHER))
            with code.loop(I64(0), rows) as row:
                self._round(top, row)
            with code.loop(first, last) as panel, code.loop(I64(0), rows, _ROWS_IN_A_TILE) as row:
                left = code.least(code.sub(rows, row), I64(_ROWS_IN_A_TILE))
                for height in range(1, _ROWS_IN_A_TILE + 1):
                    with code.if_then(code.icmp_signed("==", left, I64(height))):
                        self._tile(top, row, height, code.mul(panel, I64(target.panel)))
        code.ret_void()

    def _stack(self, element: ir.Type, count: Value) -> Value:
        pointer = self._code.alloca(element, count)
        pointer.type, pointer.align = POINTER, 64
        return pointer

    def _round(self, top: Value, row: Value) -> None:
        """One row of x, as `scale * (byte - zero)`."""
        code, args, lanes = self._code, self._args, INPUTS_AT_ONCE
        floats = ir.VectorType(F32, lanes)
        x = code.at(args.x, F32, code.mul(code.add(top, row), args.inputs))
        ends = {"<": code.variable(floats(None)), ">": code.variable(floats(None))}
        with code.loop(I64(0), args.inputs, lanes) as place:
            values = code.read(code.at(x, F32, place), floats)
            for beyond, end in ends.items():
                known = code.load(end)
                code.store(
                    code.select(code.fcmp_ordered(beyond, values, known), values, known), end
                )
        low, high = (
            code.call_named(f"llvm.vector.reduce.{name}.v{lanes}f32", F32, code.load(end))
            for name, end in zip(("fmin", "fmax"), ends.values(), strict=True)
        )
        scale = code.fadd(code.fdiv(code.fsub(high, low), F32(_STEPS)), F32(1e-30))
        inverse = code.fdiv(F32(1), scale)
        zero = code.call_named("llvm.ceil.f32", F32, code.fneg(code.fmul(low, inverse)))
        zero = code.fsub(zero, F32(128 * self._target.signed_inputs))
        code.store(scale, code.at(self._scales, F32, row))
        code.store(zero, code.at(self._zeros, F32, row))

        factor, offset = (code.splat(v, lanes) for v in (inverse, code.fadd(zero, F32(_ROUNDER))))
        with code.loop(I64(0), args.inputs, lanes) as place:
            scaled = code.fadd(code.fmul(code.read(code.at(x, F32, place), floats), factor), offset)
            rounded = code.trunc(
                code.bitcast(scaled, ir.VectorType(I32, lanes)), ir.VectorType(I8, lanes)
            )
            code.store(rounded, code.at(self._bytes, I8, code.mul(row, args.inputs), place), 1)

    def _tile(self, top: Value, first_row: Value, height: int, output: Value) -> None:
        """A few rows by one panel, with every sum in a register."""
        code, args, target, lanes = self._code, self._args, self._target, self._target.lanes
        integers, floats = ir.VectorType(I32, lanes), ir.VectorType(F32, lanes)
        quads = ir.VectorType(I8, 4 * lanes)
        rows = [code.add(first_row, I64(n)) for n in range(height)]
        cells = list(product(range(height), range(target.vectors)))
        sums = {cell: code.variable(integers(None)) for cell in cells}
        with code.loop(I64(0), args.inputs, 4) as place:
            offsets = code.mul(output, args.inputs), code.mul(place, I64(target.panel))
            weights = code.at(args.weights, I8, *offsets)
            for line in range(0, 4 * target.panel, 64):
                ahead = code.at(weights, I8, I64(_PREFETCH_BYTES + line))
                code.call_named("llvm.prefetch.p0", VOID, ahead, I32(0), I32(3), I32(1))
            for row, vector in cells:
                four = code.read(
                    code.at(self._bytes, I8, code.mul(rows[row], args.inputs), place), I32
                )
                inputs = code.bitcast(code.splat(four, lanes), quads)
                weight = code.read(code.at(weights, I8, I64(4 * lanes * vector)), quads)
                total = sums[row, vector]
                code.store(self._dot(code.load(total), inputs, weight), total)

        for row, vector in cells:
            column = code.add(output, I64(lanes * vector))
            weight_scale, weight_sum, bias = (
                code.read(
                    code.at(args.columns, F32, code.mul(args.outputs, I64(n)), column), floats
                )
                for n in range(3)
            )
            scale, zero = (
                code.splat(code.read(code.at(table, F32, rows[row]), F32), lanes)
                for table in (self._scales, self._zeros)
            )
            total = code.sitofp(code.load(sums[row, vector]), floats)
            total = code.fsub(total, code.fmul(zero, weight_sum))
            result = code.fadd(code.fmul(total, code.fmul(scale, weight_scale)), bias)
            start = code.mul(code.add(top, rows[row]), args.outputs)
            code.store(result, code.at(args.out, F32, start, column), 1)

    def _dot(self, total: Value, inputs: Value, weights: Value) -> Value:
        code = self._code
        if self._target.dot:
            return code.call_named(self._target.dot, total.type, total, inputs, weights)
        halves = ir.VectorType(I16, 2 * self._target.lanes)
        pairs = code.call_named("llvm.x86.avx2.pmadd.ub.sw", halves, inputs, weights)
        ones = halves([1] * halves.count)
        return code.add(total, code.call_named("llvm.x86.avx2.pmadd.wd", total.type, pairs, ones))
