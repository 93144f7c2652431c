"""The instruction sets that have a kernel. They differ in one operation: adding the products of
four pairs of bytes to each 32-bit lane of a vector."""

from dataclasses import dataclass

import torch

INPUTS_AT_ONCE = 16
PLANES = INPUTS_AT_ONCE // 4
"""Weights are dealt to this many arrays: a core reads several streams faster than it reads one."""


@dataclass(frozen=True)
class Target:
    name: str
    features: str
    """As LLVM spells them."""
    lanes: int
    """32-bit numbers in a vector."""
    vectors: int
    """How many vectors of outputs a row adds up at once, for which there must be registers."""
    rows: int
    """And how many rows do so together."""
    dot: str | None
    """The intrinsic. AVX2 has none, and adds pairs of products in 16-bit lanes first."""
    signed_inputs: bool = False

    @property
    def panel(self) -> int:
        """Outputs whose weights are stored together."""
        return self.lanes * self.vectors


AVX2 = Target("AVX2", "+avx2,+fma", 8, 2, 2, None)
AVX_VNNI = Target("AVX-VNNI", "+avx2,+fma,+avxvnni", 8, 2, 4, "llvm.x86.avx512.vpdpbusd.256")
AVX512_VNNI = Target(
    "AVX-512 VNNI",
    "+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512vnni",
    16,
    4,
    4,
    "llvm.x86.avx512.vpdpbusd.512",
)
ARM_DOT = Target(
    "Arm dot product", "+neon,+dotprod", 4, 4, 4, "llvm.aarch64.neon.sdot.v4i32.v16i8", True
)


def host_target() -> Target | None:
    has = torch.cpu.get_capabilities()
    # This one also knows what the operating system allows, and heeds ATEN_CPU_CAPABILITY.
    widest = torch.backends.cpu.get_cpu_capability()
    if widest == "AVX512" and has.get("avx512_vnni"):
        return AVX512_VNNI
    if widest in ("AVX2", "AVX512"):
        return AVX_VNNI if has.get("avx_vnni") else AVX2
    return ARM_DOT if has.get("dot") else None
