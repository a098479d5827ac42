"""Whether a face is worth recognising, judged on the face alone."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.finding.face import Face, Placement
from edge.picture import Picture
from edge.results import Reason

SIZE = 32
CROP = Placement.square(56 + 70j, 64, SIZE)


class Standard(NamedTuple):
    least_width: float  # In pixels.
    least_sharpness: float
    most_turn: float
    margin: float  # From each point to the edge of the picture, in face widths.


TO_RECOGNISE = Standard(least_width=32, least_sharpness=0.06, most_turn=0.45, margin=0.06)
TO_ENROL = Standard(least_width=40, least_sharpness=0.085, most_turn=0.4, margin=0.13)
DARKEST, BRIGHTEST, LEAST_SPREAD = 14, 245, 4


class Glance:
    """A thumbnail of a face: enough to judge it, and to see whether it has changed."""

    def __init__(self, picture: Picture, face: Face) -> None:
        self.face, self._size = face, (picture.width, picture.height)
        self._pixels = np.empty((SIZE, SIZE), np.uint8)
        picture.cut(CROP.within(face.placement), self._pixels)
        self._mean, self._spread = (value.item() for value in cv2.meanStdDev(self._pixels))

    def likeness(self, other: "Glance") -> float:
        """The correlation of the two thumbnails."""
        gap = cv2.norm(self._pixels, other._pixels, cv2.NORM_L2SQR) / SIZE**2
        variances = self._spread**2 + other._spread**2 + (self._mean - other._mean) ** 2
        return float((variances - gap) / max(2 * self._spread * other._spread, 1.0))

    @property
    def sharpness(self) -> float:
        """Fine detail against overall contrast."""
        detail = cv2.Laplacian(self._pixels, cv2.CV_16S)[1:-1, 1:-1]
        return float(cv2.norm(detail, cv2.NORM_L2) / (SIZE - 2) / max(self._spread, 1.0) / 4)

    def fault(self, standard: Standard) -> Reason | None:
        face, (width, height) = self.face, self._size
        margin = standard.margin * face.placement.width
        if face.placement.width < standard.least_width:
            return Reason.TOO_SMALL
        if not all(
            margin < point.real < width - margin and margin < point.imag < height - margin
            for point in face.points[:5].tolist()
        ):
            return Reason.CUT_OFF
        if self._mean < DARKEST or (self._spread < LEAST_SPREAD and self._mean < 128):
            return Reason.TOO_DARK
        if self._mean > BRIGHTEST or self._spread < LEAST_SPREAD:
            return Reason.TOO_BRIGHT
        if abs(face.turn) > standard.most_turn:
            return Reason.TURNED_AWAY
        return Reason.BLURRED if self.sharpness < standard.least_sharpness else None
