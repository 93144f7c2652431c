"""Compiles the kernel for this processor, once, and binds it to torch's own threads."""

import ctypes

import torch
from llvmlite import binding as llvm

from generation.engines.gpt2.int8.kernel import ENTRY, build
from generation.engines.gpt2.int8.targets import Target

_OPENMP = ("GOMP_parallel", "omp_get_thread_num", "omp_get_num_threads")
_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, *[ctypes.c_int64] * 4)


def optimised(target: Target, triple: str) -> tuple[llvm.ModuleRef, llvm.TargetMachine]:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(
        features=target.features, jit=True
    )
    module = llvm.parse_assembly(str(build(target)))
    module.triple, module.data_layout = triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return module, machine


class Kernel:
    """`multiply` takes `kernel.Arguments`, as numbers."""

    def __init__(self, target: Target) -> None:
        # Through torch's library, to find the OpenMP that it uses: two sets of threads would fight.
        torch_library = ctypes.CDLL(torch._C.__file__)
        for name in _OPENMP:
            llvm.add_symbol(name, ctypes.cast(torch_library[name], ctypes.c_void_p).value)
        self.target = target
        self._code = llvm.create_mcjit_compiler(*optimised(target, llvm.get_process_triple()))
        self._code.finalize_object()
        self.multiply = _SIGNATURE(self._code.get_function_address(ENTRY))
