"""Warps one crop onto another as if both showed the same sheet of paper.

A sheet may shift, slant, bend and fold, and its light and focus may change. Whatever that cannot
explain is evidence against a sheet.
"""

from typing import NamedTuple

import cv2
import numpy as np

BLUR = 0.8  # Of the images, in pixels. Gradients then hold over about a pixel and a half.
STIFFNESS = 0.02  # Keeps the warp calm where the picture has no detail.
MOST_STEPS = 8
SETTLED = 0.04  # A step of this many pixels ends the search.
LARGEST_ERROR = 1.0  # Of detail. Larger ones are things that came or went, and pull no harder.
CREASE = 0.08  # The width of a fold, as a share of the crop's half side.


class Mesh:
    """The `chosen` pixels of a crop, and the shapes in which they may move: first 1, x and y."""

    def __init__(self, chosen: np.ndarray, *, bends: bool) -> None:
        self.indices = np.flatnonzero(chosen)
        self.pixels = np.array(np.nonzero(chosen)[::-1], np.float32)
        self._half_side = (len(chosen) - 1) / 2
        x, y = self.pixels / self._half_side - 1
        shapes = [x**0, x, y]
        if bends:
            shapes += [x ** (degree - n) * y**n for degree in (2, 3) for n in range(degree + 1)]
            shapes += [np.hypot(x, CREASE), np.hypot(y, CREASE)]
        self.shapes = np.array(shapes, np.float32)

    def affine(self, warp: np.ndarray) -> np.ndarray:
        """A warp without its bends, as a 2x3 matrix on the crop's pixels."""
        shift, slant = warp[:, 0], warp[:, 1:3]
        return np.column_stack([np.eye(2) + slant / self._half_side, shift - slant.sum(axis=1)])


class Match(NamedTuple):
    warp: np.ndarray  # For x and for y, each shape's weight in pixels.
    detail: np.ndarray  # At each pixel of the mesh,
    unexplained: np.ndarray  # and the square of what is left of it.


def match(mesh: Mesh, target: np.ndarray, other: np.ndarray) -> Match | None:
    """Where the target's pixels lie in the other image, or None if that does not settle.

    These are Gauss-Newton steps, with the target's gradients standing in for the other's.
    """

    def slope(across: int, down: int) -> np.ndarray:
        return np.asarray(
            cv2.Sobel(target, -1, across, down, ksize=1, scale=0.5).take(mesh.indices)
        )

    detail, slopes = target.take(mesh.indices), np.array([slope(1, 0), slope(0, 1)])
    light = mesh.shapes[:3]
    focus = np.array([slope(2, 0), slope(1, 1), slope(0, 2)])
    effects = np.vstack([*(mesh.shapes * slopes[:, None]), light * detail, light, focus])
    normal = effects @ effects.T + STIFFNESS * np.eye(len(effects))
    inverse = cv2.invert(normal, flags=cv2.DECOMP_CHOLESKY)[1].astype(np.float32)
    warp, places = np.zeros((2, len(mesh.shapes)), np.float32), mesh.pixels.copy()
    for _ in range(MOST_STEPS):
        moved = cv2.remap(
            other, places[:1], places[1:], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        error = moved[0] - detail
        step = inverse @ (effects @ np.minimum(np.maximum(error, -LARGEST_ERROR), LARGEST_ERROR))
        change = step[: warp.size].reshape(warp.shape)
        shift = change @ mesh.shapes
        warp -= change
        places -= shift
        # Pixels with no detail may drift for ever, and do not matter.
        effect = (shift * slopes).sum(axis=0)
        if np.vdot(effect, effect) <= SETTLED**2 * np.vdot(slopes, slopes) / 2:
            return Match(warp, detail, np.square(error - step @ effects))
    return None
