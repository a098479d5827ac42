"""MSM, CMSM and multiple CMSM: one input subspace against everyone's reference subspace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge import limits
from edge.errors import UsageError
from kernels import angles
from kernels.lanes import LANES, Floats, aligned_empty, aligned_zeros, padded
from kernels.projection import project


class BestTwo(NamedTuple):
    """Places in the list of reference bases, with -1 and a score of 0 for nobody."""

    best: int
    score: float
    runner_up: int
    runner_up_score: float


class Matcher:
    """An immutable gallery, projected once. Any number of threads may score against it.

    `constraints` is (M, rows, features), or None for plain MSM. Each reference basis is
    (rank, features) with orthonormal rows, and ranks may differ. A score is the mean over the
    constraints, weighted by `alphas`, of S[t]: the mean squared cosine of the t smallest canonical
    angles. S[1] stands in when either subspace has fewer than t dimensions.
    """

    def __init__(
        self,
        constraints: ArrayLike | None,
        reference_bases: Sequence[Floats],
        *,
        t: int = 1,
        alphas: ArrayLike | None = None,
    ) -> None:
        if t < 1:
            raise UsageError(f"t must be at least 1, not {t}")
        self._t, self._people = int(t), len(reference_bases)
        self._constraints = None if constraints is None else _checked_constraints(constraints)
        if self._constraints is None:
            self._features = np.shape(reference_bases[0])[-1] if self._people else 0
            count, rows = 1, self._features
        else:
            count, rows, self._features = self._constraints.shape
        self._alphas = _checked_alphas(alphas, count)

        bases = [self._checked_basis(basis) for basis in reference_bases]
        self._ranks = aligned_zeros(padded(self._people))
        self._ranks[: self._people] = [len(basis) for basis in bases]
        shape = len(self._ranks) // LANES, count, rows, int(self._ranks.max(initial=1))
        if (size := 4 * LANES * int(np.prod(shape))) > limits.MAX_PROJECTED_GALLERY_BYTES:
            raise UsageError(
                f"the projected gallery would take {size >> 20} MB, over the limit of "
                f"{limits.MAX_PROJECTED_GALLERY_BYTES >> 20}; use fewer constraints or dimensions"
            )
        gallery = aligned_zeros(*shape, LANES)
        for person, basis in enumerate(bases):
            block, lane = divmod(person, LANES)
            gallery[block, :, :, : len(basis), lane] = self._projected(basis).transpose(0, 2, 1)
        self._gallery = gallery.reshape(*shape[:3], shape[3] * LANES)

    def __len__(self) -> int:
        return self._people

    def scores(self, basis: Floats) -> Floats:
        """Everyone's similarity to orthonormal rows, from 0 to 1. No rows give zeros."""
        scores = np.zeros(len(self._ranks), np.float32)
        if self._people and (rank := len(basis)):
            inputs = self._projected(self._checked_basis(basis))
            cross = aligned_empty(rank, self._gallery.shape[3])
            matrices = aligned_empty(len(inputs), rank, rank, LANES)
            angles.score_all(
                inputs, self._gallery, self._ranks, self._alphas, self._t, cross, matrices, scores
            )
        return scores[: self._people]

    def best_two(self, basis: Floats) -> BestTwo:
        """The two highest of `scores`, without working out the others."""
        if not (self._people and (rank := len(basis))):
            return BestTwo(-1, 0.0, -1, 0.0)
        inputs, blocks = self._projected(self._checked_basis(basis)), len(self._gallery) + 1
        found = angles.best_two(
            inputs,
            self._gallery,
            self._ranks,
            self._alphas,
            self._t,
            self._people,
            cross=aligned_empty(rank, self._gallery.shape[3]),
            matrices=aligned_empty(blocks, len(inputs), rank, rank, LANES),
            scores=np.empty(blocks * LANES, np.float32),
            chosen=np.empty(LANES, np.int64),
        )
        return BestTwo(*found)

    def _checked_basis(self, basis: Floats) -> Floats:
        rows = np.require(basis, np.float32, ["C", "W"])  # Read-only would compile a second time.
        if rows.ndim != 2 or rows.shape[1] != self._features:
            raise UsageError(f"a basis must have shape (rank, {self._features}), not {rows.shape}")
        if len(rows) > limits.MAX_DIMENSIONS:
            raise UsageError(f"a basis has at most {limits.MAX_DIMENSIONS} rows, not {len(rows)}")
        if not abs(np.vdot(rows, rows) - len(rows)) < 0.01:  # Also refuses NaN.
            raise UsageError("a basis must have finite rows of unit length")
        return rows

    def _projected(self, basis: Floats) -> Floats:
        if self._constraints is None:
            return basis[None]
        count, rows, _ = self._constraints.shape
        projected = np.empty((count, len(basis), rows), np.float32)
        project(basis, self._constraints, projected)
        return projected


def _checked_constraints(constraints: ArrayLike) -> Floats:
    """A read-only array: a pack's own memory, or else a copy that the caller cannot change."""
    array = np.ascontiguousarray(constraints, np.float32)
    if array.ndim != 3 or not array.size or not np.isfinite(array).all():
        raise UsageError(f"constraints must be finite and (M, rows, features), not {array.shape}")
    if len(array) > limits.MAX_CONSTRAINTS:
        raise UsageError(f"at most {limits.MAX_CONSTRAINTS} constraints, not {len(array)}")
    if array.flags.writeable:
        array = array.copy()
        array.flags.writeable = False
    return array


def _checked_alphas(alphas: ArrayLike | None, count: int) -> Floats:
    weights = np.ones(count) if alphas is None else np.asarray(alphas, np.float64)
    if weights.shape != (count,) or (weights < 0).any() or not 0 < weights.sum() < np.inf:
        raise UsageError(f"alphas must be {count} numbers, one a constraint, none negative")
    return np.asarray(weights / weights.sum(), np.float32)
