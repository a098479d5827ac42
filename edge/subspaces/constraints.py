"""Learns constraint subspaces from one training subspace a person.

Each function returns float32 (M, rows, features), as `Matcher` takes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edge import limits
from edge.errors import UsageError
from edge.subspaces.matcher import Matcher
from kernels.lanes import Floats

NULL = 1e-6  # Eigenvalues under this share of the largest belong to the null space.

Reading = Literal["zero", "mean"]


@dataclass(frozen=True)
class Cut:
    """How a constraint is cut from the eigenvectors of the people's summed projectors.

    The papers keep the `rows` weakest (None keeps all). `weighted` also scales each by
    1 / sqrt(eigenvalue + mean eigenvalue), which damps what people share without losing it.

    Few people span only part of the feature space. By default the rest, the null space, is kept,
    since new people differ there too. It has no order, so it is kept whole even if that makes more
    than `rows`. Without `null_space`, the constraint is Fukui and Yamaguchi's difference subspace
    within the span, less the same `features - rows` principal directions.
    """

    rows: int | None = None
    weighted: bool = False
    null_space: bool = True

    def __call__(self, bases: Sequence[Floats], weights: NDArray[np.float64]) -> Floats:
        stacked = np.concatenate(bases).astype(np.float64)
        stacked *= np.sqrt(np.repeat(weights, [len(basis) for basis in bases]))[:, None]
        features = stacked.shape[1]
        rows = features if self.rows is None else self.rows
        if not 1 <= rows <= features:
            raise UsageError(f"a constraint has 1 to {features} dimensions here, not {rows}")
        eigenvalues, columns = np.linalg.eigh(stacked.T @ stacked)
        null = int((eigenvalues <= NULL * eigenvalues[-1]).sum())
        if null == features:
            raise UsageError("the training subspaces are all empty")
        if not self.null_space and rows <= null:
            raise UsageError(
                f"the training subspaces span only {features - null} dimensions, so removing "
                f"{features - rows} leaves none; add people or keep the null space"
            )
        if self.weighted:
            columns *= np.sqrt(eigenvalues.mean() / (eigenvalues + eigenvalues.mean()))
        kept = slice(0, max(rows, null)) if self.null_space else slice(null, rows)
        return np.ascontiguousarray(columns[:, kept].T, np.float32)


def generalised_difference(bases: Sequence[Floats], cut: Cut) -> Floats:
    """CMSM's one constraint (Fukui and Yamaguchi, equation 4)."""
    _require_people(bases, 2)
    return cut(bases, np.ones(len(bases)))[None]


def bagging(
    bases: Sequence[Floats], cut: Cut, count: int, bag_size: int, rng: np.random.Generator
) -> Floats:
    """`count` constraints, each from `bag_size` people at random (Nishiyama et al., 3.2)."""
    _require_people(bases, max(bag_size, 2))
    bags = [rng.choice(len(bases), bag_size, replace=False) for _ in range(count)]
    return _stack([cut([bases[person] for person in bag], np.ones(bag_size)) for bag in bags])


def boosting(
    bases: Sequence[Floats], cut: Cut, count: int, sigmas: float, reading: Reading = "mean"
) -> Floats:
    """`count` constraints, each weighted to the people whom the last confused (the same, 3.3).

    A pair counts when its similarity reaches T, which lies `sigmas` standard deviations above the
    mean of all pairs, or above zero. The closest pair always counts, or no weight would be left.
    """
    _require_people(bases, 2)
    if len(bases) > limits.MAX_BOOSTED_PEOPLE:
        raise UsageError(
            f"Boosting compares every pair, so it takes at most {limits.MAX_BOOSTED_PEOPLE} "
            f"training people, not {len(bases)}; use Bagging"
        )
    constraints = [cut(bases, np.ones(len(bases)))]
    others = ~np.eye(len(bases), dtype=bool)
    while len(constraints) < count:
        matcher = Matcher(constraints[-1][None], bases)
        similarities = np.array([matcher.scores(basis) for basis in bases], np.float64) * others
        similarities = np.maximum(similarities, similarities.T)  # Equal but for rounding.
        pairs = similarities[others]
        threshold = sigmas * pairs.std() + (pairs.mean() if reading == "mean" else 0)
        confusion = (similarities * (similarities >= min(threshold, pairs.max()))).sum(axis=1)
        constraints.append(cut(bases, confusion if confusion.any() else np.ones(len(bases))))
    return _stack(constraints)


def _require_people(bases: Sequence[Floats], least: int) -> None:
    if len(bases) < least:
        raise UsageError(f"these constraints need {least} training people, not {len(bases)}")


def _stack(constraints: Sequence[Floats]) -> Floats:
    """Null spaces differ in size, so rows of zeros pad the shorter constraints."""
    rows = max(len(constraint) for constraint in constraints)
    return np.stack([np.pad(each, [(0, rows - len(each)), (0, 0)]) for each in constraints])
