"""The difference subspace of two subspaces, in both of Fukui and Yamaguchi's forms (section 3.2).

Each canonical angle gives one direction, except 0 degrees, where there is no difference, and 90,
where the canonical vectors are not unique.
"""

import numpy as np

from kernels.lanes import Floats

MARGIN = 1e-5  # A cosine this near 0 or 1 counts as reaching it.


def by_canonical_vectors(first: Floats, second: Floats) -> Floats:
    """The normalised differences of the pairs of vectors that form the canonical angles."""
    left, cosines, right = np.linalg.svd(first.astype(np.float64) @ second.T, full_matrices=False)
    differences = (left.T @ first - right @ second)[(cosines > MARGIN) & (cosines < 1 - MARGIN)]
    return np.asarray(differences / np.linalg.norm(differences, axis=1, keepdims=True), np.float32)


def by_projectors(first: Floats, second: Floats) -> Floats:
    """The eigenvectors of P + Q whose eigenvalues, 1 - cosine, lie between 0 and 1."""
    both = np.concatenate([first, second], dtype=np.float64)
    eigenvalues, columns = np.linalg.eigh(both.T @ both)
    kept = (eigenvalues > MARGIN) & (eigenvalues < 1 - MARGIN)
    return np.ascontiguousarray(columns[:, kept].T, np.float32)
