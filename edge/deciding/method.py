"""How a pack compares sets: their dimensions, and fixed or relearnt constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.errors import UsageError
from edge.limits import MAX_DIMENSIONS, MAX_FEATURES
from edge.subspaces.basis import subspace_of
from edge.subspaces.constraints import Cut
from edge.subspaces.input import InputSubspace
from edge.subspaces.matcher import Matcher

WINDOW = 15  # Views behind an input subspace.
FOLDS = 4  # Each bag leaves out one in so many people.


@dataclass(frozen=True, eq=False)
class Method:
    """The array `matching.constraints` (M, rows, features) and the settings under "matching".

    With `prior_people`, the constraints are weighted ones of full rank, and count as that many
    people when they are relearnt with the enrolled.
    """

    constraints: np.ndarray
    reference_dimensions: int
    input_dimensions: int
    least_share: float = 0.0
    t: int = 1
    alphas: Sequence[float] | None = None
    prior_people: float = 0.0

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "constraints"}

    def check(self) -> None:
        """Raises now for what a pack's settings would otherwise break at some later frame."""
        for name in ("reference_dimensions", "input_dimensions", "t"):
            if type(value := getattr(self, name)) is not int or not 1 <= value <= MAX_DIMENSIONS:
                raise UsageError(f"{name} must be a whole number from 1 to {MAX_DIMENSIONS}")
        if not (0 <= self.least_share < 1 and 0 <= self.prior_people <= 1e9):
            raise UsageError("least_share or prior_people is out of range")
        array = self.constraints
        if array.dtype not in (np.float32, np.float64) or array.ndim != 3:
            raise UsageError("constraints must be floats of shape (M, rows, features)")
        if max(array.shape) > MAX_FEATURES or max(-array.min(), array.max()) > 1e3:
            raise UsageError("the constraints are too large")
        self.matcher(array, [])
        self.new_input()
        with np.errstate(all="ignore"):
            if self.prior_people and not all(np.isfinite(_people_behind(c)).all() for c in array):
                raise UsageError("prior_people needs weighted constraints")

    def reference(self, vectors: np.ndarray) -> np.ndarray:
        return subspace_of(vectors, self.reference_dimensions, self.least_share).basis

    def new_input(self) -> InputSubspace:
        features = self.constraints.shape[2]
        return InputSubspace(
            features, self.input_dimensions, window=WINDOW, least_share=self.least_share
        )

    def signature(self, vector: np.ndarray) -> np.ndarray:
        """A view in a form whose dot products tell people apart, whoever is enrolled."""
        return unit(self.constraints[0] @ vector)

    def matcher(self, constraints: np.ndarray, references: Sequence[np.ndarray]) -> Matcher:
        return Matcher(constraints, references, t=self.t, alphas=self.alphas)

    def relearnt(self, references: Sequence[np.ndarray]) -> np.ndarray:
        """Each of the pack's constraints, moved to damp what a bag of the enrolled share."""
        if not self.prior_people or len(references) < 2:
            return self.constraints
        leading, constraints = np.vstack([basis[:1] for basis in references]), []
        for number, constraint in enumerate(self.constraints):
            # In turn, not at random: whoever missed more bags would score higher with everyone.
            bag = np.delete(leading, slice(number % FOLDS, None, FOLDS), axis=0)
            weights = np.array([self.prior_people, 1.0])
            constraints.append(Cut(weighted=True)([_people_behind(constraint), bag], weights))
        return np.stack(constraints)


def _people_behind(constraint: np.ndarray) -> np.ndarray:
    """Rows whose projectors sum to the average person's that a weighted constraint was cut from."""
    weights = np.linalg.norm(constraint, axis=1, keepdims=True)
    eigenvalues = np.maximum(1 / weights**2 - 1, 0)
    return np.asarray(constraint / weights * np.sqrt(eigenvalues / eigenvalues.sum()))


def unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(float(vector @ vector) ** 0.5, 1e-12))
