"""A thin layer over llvmlite's builder, so that a kernel reads as arithmetic on arrays.

Nothing here computes anything: each operator adds an instruction to the function being built.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partialmethod
from typing import Any, NewType, get_type_hints

from llvmlite import ir

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))
F32, POINTER, VOID = ir.FloatType(), ir.PointerType(), ir.VoidType()

type Operand = Value | float


@dataclass(frozen=True)
class Value:
    """A number or a vector. The other operand may be a Python number, or a scalar for a vector."""

    code: Code
    raw: Any

    def _apply(self, on_integers: str, on_floats: str, other: Operand) -> Value:
        left, right = self.code.alike(self, other)
        name = on_floats if _element(left.type) == F32 else on_integers
        return Value(self.code, getattr(self.code.builder, name)(left, right))

    def _compare(self, operator: str, other: Operand) -> Value:
        left, right = self.code.alike(self, other)
        name = "fcmp_ordered" if _element(left.type) == F32 else "icmp_signed"
        return Value(self.code, getattr(self.code.builder, name)(operator, left, right))

    __add__ = partialmethod["Value"](_apply, "add", "fadd")
    __sub__ = partialmethod["Value"](_apply, "sub", "fsub")
    __mul__ = partialmethod["Value"](_apply, "mul", "fmul")
    __truediv__ = __floordiv__ = partialmethod["Value"](_apply, "udiv", "fdiv")
    __mod__ = partialmethod["Value"](_apply, "urem", "frem")
    __lt__ = partialmethod["Value"](_compare, "<")
    __gt__ = partialmethod["Value"](_compare, ">")
    equals = partialmethod["Value"](_compare, "==")

    def choose(self, if_true: Value, if_false: Operand) -> Value:
        choices = self.code.alike(if_true, if_false)
        return Value(self.code, self.code.builder.select(self.raw, *choices))

    def at_most(self, other: Operand) -> Value:
        return (self < other).choose(self, other)

    def at_least(self, other: Operand) -> Value:
        return (self > other).choose(self, other)

    def times_plus(self, factor: Operand, term: Operand) -> Value:
        others = (Value(self.code, self.code.alike(self, each)[1]) for each in (factor, term))
        return self.intrinsic("fmuladd", *others)

    def intrinsic(self, name: str, *others: Value) -> Value:
        return self.code.call(f"llvm.{name}.{self._suffix}", self.raw.type, self, *others)

    def reduce(self, name: str) -> Value:
        """By `fmin`, `fmax` or `fadd`."""
        start = [self.code.constant(F32, 0)] * (name == "fadd")
        result = self.code.call(f"llvm.vector.reduce.{name}.{self._suffix}", F32, *start, self)
        result.raw.fastmath.add("reassoc")
        return result

    def cast(self, instruction: str, element: ir.Type, lanes: int | None = None) -> Value:
        kind = vector(element, lanes or getattr(self.raw.type, "count", None))
        return Value(self.code, getattr(self.code.builder, instruction)(self.raw, kind))

    def splat(self, lanes: int) -> Value:
        builder = self.code.builder
        first = builder.insert_element(vector(self.raw.type, lanes)(None), self.raw, I32(0))
        return Value(self.code, builder.shuffle_vector(first, first, vector(I32, lanes)(None)))

    @property
    def _suffix(self) -> str:
        return f"v{self.raw.type.count}f32" if isinstance(self.raw.type, ir.VectorType) else "f32"


@dataclass(frozen=True)
class Array:
    """An address. Adding to it, like indexing it, counts in elements."""

    address: Value
    element: ir.Type

    def __add__(self, offset: Value | int) -> Array:
        code = self.address.code
        index = offset.raw if isinstance(offset, Value) else I64(offset)
        moved = code.builder.gep(self.address.raw, [index], source_etype=self.element)
        return Array(Value(code, moved), self.element)

    def __getitem__(self, index: Value | int) -> Value:
        return (self + index).read(self.element)

    def __setitem__(self, index: Value | int, value: Value) -> None:
        """A vector fills several elements."""
        value.code.builder.store(value.raw, (self + index).address.raw, align=1)

    def read(self, kind: ir.Type) -> Value:
        code = self.address.code
        return Value(code, code.builder.load(self.address.raw, align=1, typ=kind))

    def lanes(self, index: Value | int, count: int) -> Value:
        return (self + index).read(vector(self.element, count))

    def prefetch(self) -> None:
        """For reading, into the second-level cache."""
        code = self.address.code
        hints = (code.constant(I32, hint) for hint in (0, 2, 1))
        code.call("llvm.prefetch.p0", VOID, self.address, *hints)


Floats = NewType("Floats", Array)
Bytes = NewType("Bytes", Array)
Integers = NewType("Integers", Array)
_ELEMENTS: dict[object, ir.Type] = {Floats: F32, Bytes: I8, Integers: I64}


class Code:
    """One function. Its one argument is an array of int64 that holds all the real ones."""

    def __init__(self, module: ir.Module, name: str) -> None:
        function = ir.Function(module, ir.FunctionType(VOID, [POINTER]), name)
        self._stack = ir.IRBuilder(function.append_basic_block())
        self.builder = ir.IRBuilder(function.append_basic_block())
        self._stack.position_before(self._stack.branch(self.builder.block))
        self.arguments = Array(Value(self, function.args[0]), I64)

    def unpack[Record](self, record: type[Record], numbers: Array) -> Record:
        """Reads one int64 for each field. A field that is an array is given by its address."""
        return record(
            *(
                Array(numbers[place].cast("inttoptr", POINTER), _ELEMENTS[kind])
                if kind in _ELEMENTS
                else numbers[place]
                for place, kind in enumerate(get_type_hints(record).values())
            )
        )

    def pack(self, *fields: Value | Array) -> Array:
        numbers = self._array(self._stack.alloca(I64, len(fields)), I64)
        for place, field in enumerate(fields):
            numbers[place] = (
                field.address.cast("ptrtoint", I64) if isinstance(field, Array) else field
            )
        return numbers

    def constant(self, element: ir.Type, number: float, lanes: int | None = None) -> Value:
        return Value(self, vector(element, lanes)([number] * lanes if lanes else number))

    def alike(self, first: Value, second: Operand) -> tuple[Any, Any]:
        kind = first.raw.type
        lanes = getattr(kind, "count", None)
        if not isinstance(second, Value):
            second = self.constant(_element(kind), second, lanes)
        elif lanes and second.raw.type != kind:
            second = second.splat(lanes)
        return first.raw, second.raw

    def call(self, name: str, returns: ir.Type, *arguments: Value) -> Value:
        raw, module = [argument.raw for argument in arguments], self.builder.module
        signature = ir.FunctionType(returns, [argument.type for argument in raw])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return Value(self, self.builder.call(function, raw))

    def variable(self, initial: Value) -> Array:
        """An array of one, which LLVM keeps in a register."""
        variable = self._array(self._stack.alloca(initial.raw.type), initial.raw.type)
        variable[0] = initial
        return variable

    def scratch(self, element: ir.Type, count: Value) -> Array:
        """On the thread's own stack. Not for use inside a loop."""
        return self._array(self.builder.alloca(element, count.raw), element)

    def _array(self, allocation: Any, element: ir.Type) -> Array:
        allocation.type, allocation.align = POINTER, 64
        return Array(Value(self, allocation), element)

    @contextmanager
    def loop(self, stop: Value, step: int = 1, start: Value | None = None) -> Iterator[Value]:
        counter = self.variable(start or self.constant(I64, 0))
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        index = counter[0]
        self.builder.cbranch((index < stop).raw, body, after)
        self.builder.position_at_end(body)
        yield index
        counter[0] = index + step
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def when(self, condition: Value) -> Any:
        return self.builder.if_then(condition.raw)

    def share(self, count: Value) -> tuple[Value, Value]:
        """Where this OpenMP thread's part of `count` things starts and stops."""
        thread, threads = (
            self.call(name, I32).cast("zext", I64)
            for name in ("omp_get_thread_num", "omp_get_num_threads")
        )
        return count * thread // threads, count * (thread + 1) // threads

    def wait_for_all_threads(self) -> None:
        self.call("GOMP_barrier", VOID)

    def finish(self) -> None:
        self.builder.ret_void()


def vector(element: ir.Type, lanes: int | None) -> ir.Type:
    return ir.VectorType(element, lanes) if lanes else element


def _element(kind: ir.Type) -> ir.Type:
    return kind.element if isinstance(kind, ir.VectorType) else kind
