"""Which way a head points."""

from typing import NamedTuple

from edge.finding.face import Face
from edge.picture import Picture


class Pose(NamedTuple):
    """From facing the camera, towards the picture's right and upwards."""

    yaw_deg: float
    pitch_deg: float


def pose_of(picture: Picture, face: Face) -> Pose:
    return Pose(150 * face.turn.real, -150 * face.turn.imag)
