"""A blink or a glance: both eyes change while the rest of the face stays as it was."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.finding.face import PUPILS, TEMPLATE, Face, Placement
from edge.liveness.crops import detail_of, in_oval, places_of
from edge.liveness.sheet import BLUR, Mesh, match
from edge.picture import Picture

SIZE = 48
MIDDLE = 56 + 68j
CROP = Placement.square(MIDDLE, 80, SIZE)
OVAL, EYE = 34 + 33j, 10 + 5.5j  # Half sides, in the template's pixels.
FAINTEST_DETAIL = 0.03  # As a share of the face's brightness.
FINEST_MATCH = 0.01  # No match is trusted to leave less than this share of the detail.

_PLACES = places_of(CROP, SIZE)
_MESH = Mesh(in_oval(_PLACES, MIDDLE, OVAL), bends=True)
_MIDDLE_PIXEL, _MEAN_SHAPES = (SIZE - 1) * (0.5 + 0.5j), _MESH.shapes.mean(axis=1)
_EYES = np.array([in_oval(_PLACES, eye, EYE).take(_MESH.indices) for eye in TEMPLATE[PUPILS]])
_REGIONS = np.vstack([_EYES, ~_EYES.any(axis=0)]).astype(np.float32)


class Change(NamedTuple):
    eyes: float  # How many times more of the quieter eye than of the rest no sheet can explain.
    moved: float  # By the face across the frame, in the template's pixels.


class Eyes:
    """A face's fine detail in one frame."""

    def __init__(self, picture: Picture, face: Face) -> None:
        self._crop = CROP.within(face.placement)
        detail, brightness = detail_of(picture, self._crop, SIZE)
        contrast = cv2.blur(np.abs(detail), (13, 13)) + (FAINTEST_DETAIL * brightness + 1)
        self._detail = cv2.GaussianBlur(detail / contrast, (5, 5), BLUR)

    def change_since(self, earlier: "Eyes") -> Change | None:
        if (found := match(_MESH, self._detail, earlier._detail)) is None:
            return None
        *eyes, rest = _REGIONS @ found.unexplained / (_REGIONS @ np.square(found.detail) + 1e-3)
        was = earlier._crop.place(_MIDDLE_PIXEL + np.array([1, 1j]) @ found.warp @ _MEAN_SHAPES)
        moved = abs(self._crop.inverse().place(was) - _MIDDLE_PIXEL) * abs(CROP.step)
        return Change(float(min(eyes) / (rest + FINEST_MATCH)), float(moved))
