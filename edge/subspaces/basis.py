"""The subspace of a finished set of vectors, by the Karhunen-Loeve expansion."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge.errors import UsageError
from kernels.lanes import Floats
from kernels.subspace import LEAST_SHARE


class Subspace(NamedTuple):
    basis: Floats  # (rank, features), orthonormal, strongest first
    eigenvalues: Floats  # (rank,), of the correlation matrix; at most 1 in all for unit vectors


def subspace_of(vectors: ArrayLike, dimensions: int, least_share: float = 0.0) -> Subspace:
    """The leading eigenvectors of the correlation matrix of (count, features) vectors.

    There are at most `dimensions`, and never more than the set's true rank. A direction must also
    hold more than `least_share` of the set's energy.
    """
    rows = np.asarray(vectors, np.float64)
    if rows.ndim != 2 or not np.isfinite(rows).all():
        raise UsageError("a set must be finite numbers of shape (count, features)")
    if dimensions < 1:
        raise UsageError(f"a subspace needs at least 1 dimension, not {dimensions}")
    few = len(rows) < rows.shape[1]  # Then the Gram matrix is the smaller problem.
    energies, directions = np.linalg.eigh(rows @ rows.T if few else rows.T @ rows)
    strong = energies > max(least_share, LEAST_SHARE) * energies.sum()
    kept = np.flatnonzero(strong)[::-1][:dimensions]
    basis = directions[:, kept].T
    if few:
        basis = basis @ rows / np.sqrt(energies[kept, None])
    eigenvalues = energies[kept] / max(len(rows), 1)
    return Subspace(np.ascontiguousarray(basis, np.float32), eigenvalues.astype(np.float32))


def merged(bases: Sequence[Floats]) -> Floats:
    """The span of several subspaces, such as one person's under each lighting.

    Fukui and Yamaguchi, footnote 3: all the eigenvectors of the sum of their projectors.
    """
    rows = np.concatenate(bases)
    return subspace_of(rows, max(len(rows), 1)).basis
