"""How far the head itself is turned, by a network that was taught to ignore what a sheet can do.

Turning or bending a print moves its landmarks as a turning head does. It does not uncover the side
of the nose or hide a cheek, so this reading stays where it was when the photo was taken.
"""

from functools import cache

import numpy as np

from edge.finding.face import Face, Placement
from edge.liveness.weights import liveness_pack
from edge.networks import Network
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.spares import Spares
from kernels.warp import level

NAME = "yaw"
SIZE = 64
CROP = Placement.square(56 + 68j, 104, SIZE)


class Yaw:
    """One thread at a time may use it."""

    def __init__(self, pack: Pack) -> None:
        self._network = Network(pack, NAME, SIZE, SIZE)
        self._crop = np.zeros((SIZE, SIZE), np.uint8)

    def __call__(self, picture: Picture, face: Face) -> float:
        """In the units of `Face.turn`. The mirror image is read too, which halves the noise."""
        picture.cut(CROP.within(face.placement), self._crop)
        pixels = self._network.input
        level(self._crop, pixels)
        first = float(self._network.run()[0, 0, 0])
        pixels[:] = pixels[:, ::-1]
        return (first - float(self._network.run()[0, 0, 0])) / 2


@cache
def yaw_networks() -> Spares[Yaw]:
    """Shared by every track and attempt, since laying one out costs far more than a reading."""
    return Spares(lambda: Yaw(liveness_pack()))
