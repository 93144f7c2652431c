"""Compiles the kernel for this processor, and runs its functions on torch's own threads."""

import ctypes
from array import array
from collections.abc import Callable, Iterable
from functools import cache

import llvmlite
import torch
from llvmlite import binding as llvm
from llvmlite import ir

from generation.engines.gpt2.int8 import blocks, product
from generation.engines.gpt2.int8.disk_cache import cached
from generation.engines.gpt2.int8.targets import Target

_OPENMP = ("GOMP_barrier", "omp_get_thread_num", "omp_get_num_threads")

type Function = Callable[[Iterable[int]], None]
"""Takes the fields of its module's `Arguments`, with addresses for the arrays."""


def machine_for(target: Target, triple: str) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(triple).create_target_machine(features=target.features, jit=True)


def optimised(source: ir.Module, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    module = llvm.parse_assembly(str(source))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(module, passes)
    return module


class Kernel:
    def __init__(self, target: Target) -> None:
        # Through torch's library, to find the OpenMP that it uses: two sets of threads would fight.
        torch_library = ctypes.CDLL(torch._C.__file__)
        for name in _OPENMP:
            llvm.add_symbol(name, ctypes.cast(torch_library[name], ctypes.c_void_p).value)
        self._on_all_threads = torch_library["GOMP_parallel"]
        self._on_all_threads.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_uint] * 2
        self.target, self._machine = target, machine_for(target, llvm.get_process_triple())
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._machine)
        self.multiply = self._load(product.MULTIPLY, lambda: product.build(target))
        self.blocks = cache(self._blocks)

    def _blocks(self, shape: blocks.Shape) -> Function:
        return self._load(shape.function, lambda: blocks.build(self.target, shape))

    def _load(self, name: str, build: Callable[[], ir.Module]) -> Function:
        def compiled() -> torch.Tensor:
            code = self._machine.emit_object(optimised(build(), self._machine))
            return torch.frombuffer(bytearray(code), dtype=torch.uint8)

        key = f"{name} {self.target} {self._machine.triple} {llvmlite.__version__}"
        code = cached(key, compiled).numpy().tobytes()
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        address = self._engine.get_function_address(name)

        def call(arguments: Iterable[int]) -> None:
            numbers = array("q", arguments)
            self._on_all_threads(address, numbers.buffer_info()[0], torch.get_num_threads(), 0)

        return call
