"""The most int8 multiply-adds that this core can do: its dot product, on registers alone."""

from functools import reduce

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from kernels.dots import INT, best_dot, dot
from kernels.jit import kernel
from kernels.lanes import typed_intrinsic
from kernels.tiles import DEPTH

CHAINS = 12  # Of sums that do not wait for one another. They fill the pipes, and fit the registers.
PASSES = 100_000
MULTIPLY_ADDS = PASSES * CHAINS * best_dot().lanes * DEPTH


@typed_intrinsic
def _chains(_, seeds):
    def generate(context, builder, signature, values):
        vector = ir.VectorType(INT, best_dot().lanes)
        data = context.make_array(seeds)(context, builder, values[0]).data
        quad, vectors = builder.load(data), builder.bitcast(data, vector.as_pointer())
        starts = (builder.load(builder.gep(vectors, [INT(at)]), align=4) for at in range(CHAINS))
        chains = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, INT(PASSES)):
            for chain in chains:
                sums = builder.load(chain)  # Also the weights, so that no product can be reused.
                builder.store(dot(builder, sums, quad, sums), chain)
        builder.store(reduce(builder.xor, map(builder.load, chains)), vectors, align=4)

    return types.void(seeds), generate


@kernel
def _spin(seeds):
    _chains(seeds)


def spin() -> None:
    """Do MULTIPLY_ADDS."""
    _spin(np.arange(1, 1 + CHAINS * best_dot().lanes, dtype=np.int32))
