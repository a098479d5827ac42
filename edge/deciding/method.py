"""How a pack compares sets: their dimensions, and fixed or relearnt constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.subspaces.basis import subspace_of
from edge.subspaces.constraints import Cut
from edge.subspaces.input import InputSubspace
from edge.subspaces.matcher import Matcher

WINDOW = 15  # Views behind an input subspace.
BAG_SHARE = 0.75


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
        rng, constraints = np.random.default_rng(0), []
        leading = np.vstack([basis[:1] for basis in references])
        for constraint in self.constraints:
            bag = leading[rng.permutation(len(leading))[: round(BAG_SHARE * len(leading))]]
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
