"""Notices when a track's picture is replaced between two frames."""

from enum import Enum, auto

import cv2
import numpy as np

from edge.finding.face import CENTRE, WIDTH, Face, Placement
from edge.liveness.crops import pixels_of
from edge.picture import Picture

SIZE = 16
CROP = Placement.square(CENTRE, 2.5 * WIDTH, SIZE)
# Correlations. Someone who passes behind changes much, but leaves one half or the head as it was.
WHOLE_LIKENESS, PART_LIKENESS = 0.8, 0.88
PARTS = np.s_[:, :8], np.s_[:, 8:], np.s_[4:12, 5:11]
MOST_GROWTH = 1.25
LONGEST_JUMP = 0.6  # In face widths. Further off, it may be another face in the same picture.


class Link(Enum):
    WHOLE = auto()
    PARTIAL = auto()
    CUT = auto()


class Continuity:
    def __init__(self) -> None:
        self._last: tuple[Placement, np.ndarray] | None = None

    def link(self, picture: Picture, face: Face) -> Link:
        """How well this frame carries on from the one given before."""
        now = face.placement
        pixels = pixels_of(picture, CROP.within(now), SIZE)
        last, self._last = self._last, (now, pixels)
        if last is None:
            return Link.CUT
        then, seen = last
        growth = max(now.width / then.width, then.width / now.width)
        if growth > MOST_GROWTH or now.distance(then) > LONGEST_JUMP:
            return Link.CUT
        # Someone walking looks the same around the face, and someone turning in the same place.
        views = pixels, pixels_of(picture, CROP.within(then), SIZE)
        if any(_likeness(view, seen) > WHOLE_LIKENESS for view in views):
            return Link.WHOLE
        if any(_likeness(v[part], seen[part]) > PART_LIKENESS for v in views for part in PARTS):
            return Link.PARTIAL
        return Link.CUT


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    first, second = (pixels - np.float32(cv2.mean(pixels)[0]) for pixels in (first, second))
    return float(np.vdot(first, second) / (cv2.norm(first) * cv2.norm(second) + 1))
