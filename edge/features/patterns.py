"""The papers' own features: a small square of the face, placed by its pupils and nostrils."""

from abc import ABC, abstractmethod

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.errors import FrameError
from kernels import patterns
from kernels.lanes import Floats
from kernels.warp import warp

Grey = NDArray[np.uint8]

# Where the points go, as shares of the square: brows to lips, cheek to cheek.
PUPILS = np.array([[0.23, 0.25], [0.77, 0.25]])
NOSTRILS = np.array([[0.41, 0.57], [0.59, 0.57]])
NOSTRIL_DROP = 0.66  # A usual distance below the pupils, in pupil distances.


def placement(pupils: ArrayLike, nostrils: ArrayLike | None, side: int) -> Floats:
    """The 2x3 affine map from the square's pixels to the image's.

    It meets both pupils and the point between the nostrils. With the nostrils hidden, that point
    is taken to lie in its usual place below the pupils.
    """
    left, right = np.asarray(pupils, np.float64)
    if nostrils is not None and np.size(nostrils):
        nose = np.mean(np.asarray(nostrils, np.float64), axis=0)
    else:
        across = right - left
        nose = (left + right) / 2 + NOSTRIL_DROP * np.array([-across[1], across[0]])
    in_square = np.vstack([PUPILS, NOSTRILS.mean(axis=0)]) * side - 0.5
    matrix = np.linalg.solve(np.c_[in_square, np.ones(3)], np.array([left, right, nose]))
    return np.ascontiguousarray(matrix.T, np.float32)


class Pattern(ABC):
    """One preprocessing chain. Its vectors have unit length, or are zero for a blank face."""

    side: int  # of the square that it reads
    shape: tuple[int, int]  # of its vector, seen as a picture

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def from_crop(self, crop: Grey) -> Floats:
        """From a grey image that is already cut to the face, of any size."""
        _require_grey(crop)
        return self._from_square(cv2.resize(crop, (self.side,) * 2, interpolation=cv2.INTER_AREA))

    def from_points(self, grey: Grey, pupils: ArrayLike, nostrils: ArrayLike | None) -> Floats:
        """From a whole frame. Points are (x, y), left in the image first; nostrils may be empty."""
        _require_grey(grey)
        square = np.empty((self.side, self.side), np.uint8)
        warp(grey, placement(pupils, nostrils, self.side), square)
        return self._from_square(square)

    @abstractmethod
    def _from_square(self, square: NDArray[np.generic]) -> Floats: ...


class Pixels(Pattern):
    """Fukui and Yamaguchi's 15 x 15 pixels."""

    side, shape = patterns.SIDE, (patterns.SIDE, patterns.SIDE)

    def _from_square(self, square: NDArray[np.generic]) -> Floats:
        vector = np.empty(self.size, np.float32)
        patterns.pixel_pattern(np.asarray(square, np.uint8), vector)
        return vector


class Gradient(Pattern):
    """Nishiyama et al.'s 210 values: 30 x 30 pixels, equalised, halved, vertical gradient."""

    side, shape = 2 * patterns.SIDE, (patterns.SIDE - 1, patterns.SIDE)

    def _from_square(self, square: NDArray[np.generic]) -> Floats:
        vector, levels = np.empty(self.size, np.float32), np.empty(patterns.GREY_LEVELS, np.float32)
        patterns.gradient_pattern(np.asarray(square, np.uint8), levels, vector)
        return vector


PATTERNS: dict[str, Pattern] = {"pixels": Pixels(), "gradient": Gradient()}


def _require_grey(image: Grey) -> None:
    if image.dtype != np.uint8 or image.ndim != 2 or min(image.shape) < 2:
        raise FrameError(f"expected a grey uint8 image, not {image.dtype} of shape {image.shape}")
