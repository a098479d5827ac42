"""The subspace of the latest frames of one face."""

import numpy as np

from edge import limits
from edge.errors import UsageError
from kernels.lanes import Floats
from kernels.subspace import new_state, update


class InputSubspace:
    """Follows `subspace_of` the last `window` vectors, at a small fixed cost a frame.

    It is exact while the set's rank is within two of `dimensions`, and a close estimate beyond.
    """

    def __init__(
        self, features: int, dimensions: int, *, window: int = 15, least_share: float = 0.0
    ) -> None:
        for name, value, most in (
            ("features", features, limits.MAX_FEATURES),
            ("dimensions", dimensions, limits.MAX_DIMENSIONS),
            ("frames", window, limits.MAX_WINDOW_FRAMES),
        ):
            if not 1 <= value <= most:
                raise UsageError(f"an input subspace takes 1 to {most} {name}, not {value}")
        self._features, self._window, self._least_share = features, window, float(least_share)
        self._state = new_state(features, dimensions, window)
        self._seen = self._rank = 0

    def add(self, vector: Floats) -> None:
        """Take in one frame's features. A full window drops its oldest."""
        vector = np.ascontiguousarray(vector, np.float32)
        if vector.shape != (self._features,):
            raise UsageError(f"expected {self._features} features, not shape {vector.shape}")
        rank = update(vector, self._seen, self._least_share, *self._state)
        if rank < 0:
            raise UsageError("features must be finite, and shorter than a million")
        self._seen, self._rank = self._seen + 1, rank

    def clear(self) -> None:
        for array in self._state:
            array.fill(0)
        self._seen = self._rank = 0

    @property
    def frames(self) -> int:
        """How many vectors the window holds."""
        return min(self._seen, self._window)

    @property
    def basis(self) -> Floats:
        """A copy of the orthonormal rows, strongest first: none for an empty or blank set."""
        return self._state[-2][: self._rank, : self._features].copy()

    @property
    def eigenvalues(self) -> Floats:
        return self._state[-1][: self._rank].copy()
