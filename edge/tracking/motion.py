"""What changed between two frames, and how the camera moved, from small copies of them."""

import math
from functools import cached_property, lru_cache

import cv2
import numpy as np

from edge.finding.face import Placement
from edge.finding.pyramid import Pyramid

MOST_CELLS = 10_000
LEAST_CHANGE = 5  # In grey levels. A cell's many pixels average a sensor's noise to well under it.
PANNING_SHARE = 0.1  # Of the cells. With less change, the camera stood still.
LEAST_AGREEMENT = 0.15  # The height of the phase correlation's peak, from 0 to 1.
LEAST_SIDE, LEAST_SHIFT = 8, 0.5  # In cells.


class Sketch:
    """A frame's first level that is small enough to compare in every frame."""

    def __init__(self, pyramid: Pyramid) -> None:
        level = math.ceil(math.log(max(pyramid.width * pyramid.height / MOST_CELLS, 2), 4))
        level = min(level, pyramid.depth)
        self.cells, self.cell_pixels = pyramid.level(level), 2**level


class Change:
    """From an earlier sketch of the same size."""

    def __init__(self, earlier: Sketch, now: Sketch) -> None:
        self._earlier, self._now = earlier, now

    @cached_property
    def _changed(self) -> np.ndarray:
        return np.asarray(cv2.absdiff(self._earlier.cells, self._now.cells) > LEAST_CHANGE)

    @property
    def share(self) -> float:
        return float(np.count_nonzero(self._changed) / self._changed.size)

    def touches(self, centre: complex, half_sides: complex) -> bool:
        """Whether anything changed in a rectangle of the frame."""
        first, last = ((centre + way * half_sides) / self._now.cell_pixels for way in (-1, 1))
        rows = slice(max(int(first.imag), 0), max(math.ceil(last.imag), 0))
        columns = slice(max(int(first.real), 0), max(math.ceil(last.real), 0))
        return bool(self._changed[rows, columns].any())

    @property
    def shift(self) -> complex:
        """How far the picture as a whole moved, in pixels. 0 if it did not, or is another one."""
        if self.share < PANNING_SHARE or min(self._changed.shape) < LEAST_SIDE:
            return 0j
        earlier, now = (each.cells.astype(np.float32) for each in (self._earlier, self._now))
        offset, agreement = cv2.phaseCorrelate(
            earlier - earlier.mean(), now - now.mean(), _window(*now.shape)
        )
        moved = agreement >= LEAST_AGREEMENT and math.hypot(*offset) >= LEAST_SHIFT
        return complex(*offset) * self._now.cell_pixels if moved else 0j


@lru_cache(8)
def _window(height: int, width: int) -> np.ndarray:
    return cv2.createHanningWindow((width, height), cv2.CV_32F)


class Path:
    """Where one face is to be expected, from its own pace and the camera's moves."""

    COASTING_S = 1.0  # A hidden face is taken to walk on for this long.
    RESTING = 0.08  # In face widths. A smaller step is the locator's noise, or as good as none.

    def __init__(self, placement: Placement, captured_s: float) -> None:
        self.standing, self._seen_s = placement, captured_s  # If it has not moved in the room.
        self._pace = 0j  # In pixels a second.

    def pan(self, shift: complex) -> None:
        self.standing = self.standing.moved(shift)

    def expected(self, captured_s: float) -> Placement:
        step = self._pace * min(captured_s - self._seen_s, self.COASTING_S)
        resting = abs(step) < self.RESTING * self.standing.width
        return self.standing if resting else self.standing.moved(step)

    def see(self, placement: Placement, captured_s: float) -> None:
        if (elapsed_s := captured_s - self._seen_s) > 0:
            self._pace = (self._pace + (placement.centre - self.standing.centre) / elapsed_s) / 2
        self.standing, self._seen_s = placement, captured_s
