"""MSM, CMSM and multiple CMSM: one input subspace against everyone's reference subspace."""

import copy
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge import limits
from edge.errors import UsageError
from kernels import angles
from kernels.lanes import LANES, Floats, aligned_empty, aligned_zeros, padded
from kernels.projection import project

_BATCH = 16 * LANES  # People projected at once, which bounds the memory that it takes.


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
        self._t = int(t)
        self._constraints = None if constraints is None else _checked_constraints(constraints)
        if self._constraints is None:
            self._features = np.shape(reference_bases[0])[-1] if len(reference_bases) else 0
            count, rows = 1, self._features
        else:
            count, rows, self._features = self._constraints.shape
        self._alphas = _checked_alphas(alphas, count)
        self._bases: list[Floats] = []
        self._gallery = aligned_empty(0, count, rows, LANES)
        self._take_in(reference_bases)

    def holds(self, reference_bases: Sequence[Floats]) -> bool:
        """Whether these are the very arrays that it was given."""
        return len(reference_bases) == self._people == self._shared_with(reference_bases)

    def _shared_with(self, bases: Sequence[Floats]) -> int:
        return [*map(operator.is_, self._bases, bases), False].index(False)

    def with_references(self, reference_bases: Sequence[Floats]) -> "Matcher":
        """The same method on another gallery. Arrays that lead both are not projected again."""
        if self.holds(reference_bases):
            return self
        other = copy.copy(self)
        other._take_in(reference_bases)
        return other

    def _take_in(self, bases: Sequence[Floats]) -> None:
        kept = self._gallery[: self._shared_with(bases) // LANES]
        ranks = [len(basis) for basis in bases]
        count, rows, width = kept.shape[1:]
        rank = max(width // LANES if len(kept) else 1, *ranks, 1)
        shape = padded(len(bases)) // LANES, count, rows, rank
        if (size := 4 * LANES * int(np.prod(shape))) > limits.MAX_PROJECTED_GALLERY_BYTES:
            raise UsageError(
                f"the projected gallery would take {size >> 20} MB, over the limit of "
                f"{limits.MAX_PROJECTED_GALLERY_BYTES >> 20}; use fewer constraints or dimensions"
            )
        self._gallery = aligned_zeros(*shape[:3], rank * LANES)
        if len(kept):
            self._gallery[: len(kept), ..., :width] = kept
        for first in range(len(kept) * LANES, len(bases), _BATCH):
            batch = [self._checked_basis(basis) for basis in bases[first : first + _BATCH]]
            stacked = np.zeros((padded(len(batch)), rank, self._features), np.float32)
            for rows_of_person, basis in zip(stacked, batch, strict=False):
                rows_of_person[: len(basis)] = basis
            by_lane = self._projected(stacked).reshape(-1, LANES, count, rank, rows)
            blocks = self._gallery.reshape(*shape, LANES)[first // LANES :][: len(by_lane)]
            blocks[:] = by_lane.transpose(0, 2, 4, 3, 1)
        self._bases, self._people = list(bases), len(bases)
        self._ranks = aligned_zeros(padded(self._people))
        self._ranks[: self._people] = ranks

    def __len__(self) -> int:
        return self._people

    def scores(self, basis: Floats) -> Floats:
        """Everyone's similarity to orthonormal rows, from 0 to 1. No rows give zeros."""
        return self._scores(basis, self._gallery, self._ranks)[: self._people]

    def score_of(self, place: int, basis: Floats) -> float:
        """One of `scores`, at a cost that does not grow with the gallery."""
        block, lane = divmod(range(self._people)[place], LANES)
        ranks = self._ranks[block * LANES : (block + 1) * LANES]
        return float(self._scores(basis, self._gallery[block : block + 1], ranks)[lane])

    def _scores(self, basis: Floats, blocks: Floats, ranks: Floats) -> Floats:
        scores = np.zeros(len(ranks), np.float32)
        if self._people and (rank := len(basis)):
            inputs = self._inputs(basis)
            cross = aligned_empty(rank, blocks.shape[3])
            matrices = aligned_empty(len(inputs), rank, rank, LANES)
            angles.score_all(inputs, blocks, ranks, self._alphas, self._t, cross, matrices, scores)
        return scores

    def best_two(self, basis: Floats) -> BestTwo:
        """The two highest of `scores`, without working out the others."""
        if not (self._people and (rank := len(basis))):
            return BestTwo(-1, 0.0, -1, 0.0)
        inputs, blocks = self._inputs(basis), len(self._gallery) + 1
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
        rows = np.array(basis, np.float32, order="C")  # A read-only one would compile anew.
        if rows.ndim != 2 or rows.shape[1] != self._features:
            raise UsageError(f"a basis must have shape (rank, {self._features}), not {rows.shape}")
        if len(rows) > limits.MAX_DIMENSIONS:
            raise UsageError(f"a basis has at most {limits.MAX_DIMENSIONS} rows, not {len(rows)}")
        if not abs(np.vdot(rows, rows) - len(rows)) < 0.01:  # Also refuses NaN.
            raise UsageError("a basis must have finite rows of unit length")
        return rows

    def _inputs(self, basis: Floats) -> Floats:
        inputs: Floats = self._projected(self._checked_basis(basis)[None])[0]
        return inputs

    def _projected(self, bases: Floats) -> Floats:
        """From (people, rank, features) to (people, M, rank, rows)."""
        if self._constraints is None:
            return bases[:, None]
        count, rows, _ = self._constraints.shape
        projected = np.empty((len(bases), count, bases.shape[1], rows), np.float32)
        project(bases, self._constraints, projected)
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
