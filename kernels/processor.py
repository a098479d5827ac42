"""What the processor that kernels are compiled for can do."""

import llvmlite.binding as llvm
from numba.core.registry import cpu_target

TRIPLE, NAME, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
IS_ARM = TRIPLE.startswith(("aarch64", "arm64"))

_SUM_OF_PRODUCTS = """
define <4 x i32> @probe(<4 x i32> %sums, <16 x i8> %left, <16 x i8> %right) {
  %a = sext <16 x i8> %left to <16 x i32>
  %b = sext <16 x i8> %right to <16 x i32>
  %products = mul <16 x i32> %a, %b
  %new = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %sums, <16 x i32> %products)
  ret <4 x i32> %new
}
"""


def processor_has(feature: str) -> bool:
    """Whether an x86 feature may be used, by LLVM's name for it."""
    return f"+{feature}" in _FEATURES.split(",")


def has_sdot() -> bool:
    """Whether LLVM would use Arm's dot product on this processor.

    The features that it detects never include "dotprod", even on a Pi 5: it knows that from the
    processor's name. So this asks it to compile a sum of products, and looks.
    """
    target = llvm.Target.from_triple(TRIPLE).create_target_machine(NAME, _FEATURES)
    return "sdot" in target.emit_assembly(llvm.parse_assembly(_SUM_OF_PRODUCTS))
