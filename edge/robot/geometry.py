"""Where a face is, seen from its camera."""

import math
from typing import NamedTuple

import numpy as np

from edge.camera import Camera
from edge.finding.face import EYE_SPAN, WIDTH, Face
from edge.picture import Picture
from edge.planning.pose import Pose

FACE_WIDTH_M = 0.063 * WIDTH / EYE_SPAN  # An adult's pupils are about 63 mm apart.
RIM = np.array([-1, 1, -1j, 1j]) / 2


class Place(NamedTuple):
    bearing_deg: float
    elevation_deg: float
    distance_m: float


def place_of(camera: Camera, picture: Picture, face: Face, pose: Pose) -> Place:
    """A head that pans by the bearing and then tilts by the elevation points at the face."""
    points = face.placement.centre + np.r_[0, RIM] * face.placement.width
    centre, left, right, top, bottom = camera.slopes(points, picture.width, picture.height).tolist()
    # A turned face measures smaller, across or down, than one as far away that faces the camera.
    shrink = (math.cos(math.radians(pose.yaw_deg)) + math.cos(math.radians(pose.pitch_deg))) / 2
    return Place(
        math.degrees(math.atan(centre.real)),
        math.degrees(math.atan2(-centre.imag, math.hypot(1, centre.real))),
        FACE_WIDTH_M * shrink * 2 / (_chord(left, right) + _chord(top, bottom)),
    )


def _chord(*slopes: complex) -> float:
    """The gap between two rays, at a distance of one along each."""
    rays = [(slope.real, slope.imag, 1.0) for slope in slopes]
    return math.dist(*([part / math.hypot(*ray) for part in ray] for ray in rays))
