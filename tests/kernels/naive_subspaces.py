"""Slow, obvious float64 versions of the subspace kernels, and random inputs for them."""

import numpy as np
from hypothesis import strategies as st

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def random_basis(rng, rank, features):
    columns = np.linalg.qr(rng.normal(size=(features, max(rank, 1))))[0]
    return np.ascontiguousarray(columns.T[:rank], np.float32)


def span(rows, least=1e-4):
    _, lengths, directions = np.linalg.svd(np.asarray(rows, np.float64), full_matrices=False)
    return directions[lengths > least]


def projector(rows):
    rows = np.asarray(rows, np.float64)
    return rows.T @ rows


def squared_cosines(first, second):
    """The eigenvalues of PQP, largest first (Fukui and Yamaguchi, section 2.1)."""
    p, q = projector(first), projector(second)
    return np.linalg.eigvalsh(p @ q @ p)[::-1]


def similarity(first, second, constraints=None, t=1, alphas=None):
    if constraints is None:
        constraints = np.eye(first.shape[1])[None]
    if min(len(first), len(second)) < t:
        t = 1
    each = [
        squared_cosines(span(first @ c.T), span(second @ c.T))[:t].sum() / t for c in constraints
    ]
    return np.average(each, weights=alphas)


def principal_components(vectors):
    """Eigenvalues and eigenvectors (rows) of the correlation matrix, largest first."""
    _, lengths, directions = np.linalg.svd(np.asarray(vectors, np.float64), full_matrices=False)
    return lengths**2 / len(vectors), directions


def unit(values):
    values = np.ravel(values).astype(np.float64)
    return values / (np.linalg.norm(values) or 1)


def gradient_pattern(square):
    equalised = (square[..., None] >= square.ravel()).sum(axis=-1)
    return unit(np.diff(equalised.reshape(15, 2, 15, 2).mean(axis=(1, 3)), axis=0))
