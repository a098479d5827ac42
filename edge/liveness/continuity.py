"""Notices when a track's picture is replaced between two frames."""

import cv2
import numpy as np

from edge.finding.face import CENTRE, WIDTH, Face, Placement
from edge.liveness.crops import pixels_of
from edge.picture import Picture

SIZE = 16
CROP = Placement.square(CENTRE, 2.5 * WIDTH, SIZE)
LEAST_LIKENESS = 0.8  # A correlation.
MOST_GROWTH = 1.25


class Continuity:
    def __init__(self) -> None:
        self._last: tuple[Placement, np.ndarray] | None = None

    def holds(self, picture: Picture, face: Face) -> bool:
        """Whether this frame carries on from the one given before."""
        crop = CROP.within(face.placement)
        pixels = pixels_of(picture, crop, SIZE)
        last, self._last = self._last, (crop, pixels)
        if last is None or not 1 / MOST_GROWTH < abs(crop.step / last[0].step) < MOST_GROWTH:
            return False
        # Someone walking looks the same around the face, and someone turning in the same place.
        return _alike(pixels, last[1]) or _alike(pixels_of(picture, last[0], SIZE), last[1])


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    first, second = (pixels - np.float32(cv2.mean(pixels)[0]) for pixels in (first, second))
    return bool(np.vdot(first, second) > LEAST_LIKENESS * cv2.norm(first) * cv2.norm(second))
