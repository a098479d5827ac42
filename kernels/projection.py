"""Projection of a subspace onto constraint subspaces (Nishiyama et al., section 2.2)."""

import numpy as np

from kernels.jit import kernel
from kernels.lanes import Floats
from kernels.rows import dot, dot_rows, orthonormalise

LEAST_LENGTH = 1e-4  # A direction that keeps less of its length is mostly rounding error.


@kernel
def project(bases: Floats, constraints: Floats, out: Floats) -> None:
    """Write an orthonormal basis of each subspace as each constraint sees it.

    `bases` is (count, rank, features), `constraints` (M, rows, features) and `out`
    (count, M, rank, rows). Constraint rows may be weighted. Rows of zeros may pad a basis, and
    directions that a constraint removes become such rows.
    """
    for at in range(len(constraints)):
        constraint = constraints[at]
        weight = np.sqrt(dot(constraint[0], constraint[0]))
        for number in range(len(bases)):
            dot_rows(bases[number], constraint, out[number, at])
            orthonormalise(out[number, at], np.float32(LEAST_LENGTH * weight))
