"""Which way a head points, by a small network. A face's points are too noisy to give the pitch."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.finding.face import Face, Placement
from edge.networks import Network
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.spares import Spares
from kernels.warp import level

NAME = "pose"
SIZE = 48
CROP = Placement.square(56 + 68j, 104, SIZE)
PACK_FOLDER = Path(__file__).parent / "pack"


class Pose(NamedTuple):
    """From facing the camera, rightwards and upwards in a crop where the face stands upright."""

    yaw_deg: float
    pitch_deg: float

    def in_picture(self, face: Face) -> "Pose":
        """Along the picture's axes instead. In profile, most of a nod shows as a lean."""
        yaw, pitch = math.radians(self.yaw_deg), math.radians(self.pitch_deg)
        lean = face.placement.step / abs(face.placement.step)
        aside = complex(math.sin(yaw) * math.cos(pitch), -math.sin(pitch)) * lean
        ahead = math.cos(yaw) * math.cos(pitch)
        return Pose(
            math.degrees(math.atan2(aside.real, ahead)),
            math.degrees(math.atan2(-aside.imag, math.hypot(aside.real, ahead))),
        )


@cache
def pose_pack() -> Pack:
    return Pack.load(PACK_FOLDER)


@cache
def _networks() -> Spares[Network]:
    return Spares(lambda: Network(pose_pack(), NAME, SIZE, SIZE))


def pose_of(picture: Picture, face: Face) -> Pose:
    return _networks().use(_read, picture, face)


def _read(network: Network, picture: Picture, face: Face) -> Pose:
    crop = np.empty((SIZE, SIZE), np.uint8)
    picture.cut(CROP.within(face.placement), crop)
    level(crop, network.input)
    return Pose(*network.run()[0, 0, :2].tolist())
