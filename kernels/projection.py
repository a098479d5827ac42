"""Projection of a subspace onto constraint subspaces (Nishiyama et al., section 2.2)."""

import numpy as np

from kernels.jit import kernel
from kernels.lanes import Floats
from kernels.rows import dot, dot_rows, orthonormalise

LEAST_LENGTH = 1e-4  # A direction that keeps less of its length is mostly rounding error.


@kernel
def project(basis: Floats, constraints: Floats, out: Floats) -> None:
    """Write an orthonormal basis of the subspace as each constraint sees it.

    `basis` is (rank, features), `constraints` (M, rows, features) and `out` (M, rank, rows).
    Constraint rows may be weighted. Directions that a constraint removes become rows of zeros.
    """
    for at in range(len(constraints)):
        constraint = constraints[at]
        dot_rows(basis, constraint, out[at])
        weight = np.sqrt(dot(constraint[0], constraint[0]))
        orthonormalise(out[at], np.float32(LEAST_LENGTH * weight))
