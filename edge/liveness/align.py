"""Aligns a face in two crops far more exactly than its landmarks can.

OpenCV's findTransformECC has no terms for focus or uneven light. Without them, what is left over
would not measure the camera's noise.
"""

from typing import NamedTuple

import cv2
import numpy as np

STIFFNESS = 0.02  # Keeps the warp calm where the picture has no detail.
MOST_STEPS = 8
SETTLED = 0.04  # A step of this many pixels ends the search.


class Match(NamedTuple):
    matrix: np.ndarray  # 2x3, from the target's pixels to the other image's.
    noise: float  # The mean square of what the warp, light and focus leave unexplained.


class Aligner:
    """Matches the `chosen` pixels of square float32 images that differ by a pixel or two."""

    def __init__(self, chosen: np.ndarray) -> None:
        self.indices = np.flatnonzero(chosen)
        self._pixels = np.array(np.nonzero(chosen)[::-1], np.float32)
        self._half_side = (len(chosen) - 1) / 2
        x, y = self._pixels / self._half_side - 1
        self._shapes = np.array([x, y, x**0], np.float32)

    def match(self, target: np.ndarray, other: np.ndarray) -> Match | None:
        """Gauss-Newton steps on the target's gradients. None if they do not settle."""

        def slope(across: int, down: int) -> np.ndarray:
            slopes = cv2.Sobel(target, -1, across, down, ksize=1, scale=0.5)
            return np.asarray(slopes.take(self.indices))

        shapes, detail = self._shapes, target.take(self.indices)
        slopes, focus = (
            np.array([slope(1, 0), slope(0, 1)]),
            [slope(2, 0), slope(1, 1), slope(0, 2)],
        )
        effects = np.vstack([*(shapes * slopes[:, None]), shapes * detail, shapes, focus])
        normal = effects @ effects.T + STIFFNESS * np.eye(len(effects))
        inverse = cv2.invert(normal, flags=cv2.DECOMP_CHOLESKY)[1].astype(np.float32)
        warp = np.zeros((2, 3), np.float32)
        for _ in range(MOST_STEPS):
            x, y = (self._pixels + warp @ shapes)[:, None]
            error = cv2.remap(other, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0] - detail
            step = inverse @ (effects @ error)
            warp -= step[:6].reshape(2, 3)
            # Judged by its effect, since pixels with no detail may drift for ever.
            effect = step[:6] @ effects[:6]
            if effect @ effect <= SETTLED**2 * np.vdot(slopes, slopes) / 2:
                slant, shift = warp[:, :2], warp[:, 2]
                matrix = np.c_[np.eye(2) + slant / self._half_side, shift - slant.sum(axis=1)]
                return Match(matrix, float(np.square(error - step @ effects).mean()))
        return None
