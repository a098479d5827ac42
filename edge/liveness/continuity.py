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
LONGEST_JUMP = 0.6  # In face widths. Further off, it may be another face in the same picture.


class Continuity:
    def __init__(self) -> None:
        self._last: tuple[Placement, np.ndarray] | None = None

    def holds(self, picture: Picture, face: Face) -> bool:
        """Whether this frame carries on from the one given before."""
        now = face.placement
        pixels = pixels_of(picture, CROP.within(now), SIZE)
        last, self._last = self._last, (now, pixels)
        if last is None:
            return False
        then, seen = last
        growth = max(now.width / then.width, then.width / now.width)
        if growth > MOST_GROWTH or now.distance(then) > LONGEST_JUMP:
            return False
        # Someone walking looks the same around the face, and someone turning in the same place.
        return _alike(pixels, seen) or _alike(pixels_of(picture, CROP.within(then), SIZE), seen)


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    first, second = (pixels - np.float32(cv2.mean(pixels)[0]) for pixels in (first, second))
    return bool(np.vdot(first, second) > LEAST_LIKENESS * cv2.norm(first) * cv2.norm(second))
