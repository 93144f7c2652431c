"""GPT-2's products and blocks in int8 on a CPU, by a small kernel that LLVM compiles for it.

torch is removing its quantized tensors, and what it offers instead is several times slower at the
few rows that decoding has. llvmlite brings LLVM in a wheel, so this needs no compiler.
"""
