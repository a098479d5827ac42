"""The default features: our own small network on an aligned grey crop."""

import numpy as np

from edge.finding.face import Face, Placement
from edge.networks import Network
from edge.packs.pack import Pack
from edge.picture import Picture
from kernels.warp import level

INPUT_SIZE = 64
CROP = Placement.square(55.5 + 67.5j, 88, INPUT_SIZE)  # From brow to chin, since hair changes.


class NetworkFeatures:
    def __init__(self, pack: Pack) -> None:
        self._network = Network(pack, "features", INPUT_SIZE, INPUT_SIZE)
        self._crop = np.zeros((INPUT_SIZE, INPUT_SIZE), np.uint8)

    def __call__(self, picture: Picture, face: Face) -> np.ndarray:
        """The mean for the face and its mirror image, which is steadier than either."""
        first, pixels = self.unmirrored(picture, face), self._network.input
        pixels[:] = pixels[:, ::-1]
        return np.asarray((first + self._network.run()[0, 0]) / 2)

    def unmirrored(self, picture: Picture, face: Face) -> np.ndarray:
        picture.cut(CROP.within(face.placement), self._crop)
        level(self._crop, self._network.input)
        return np.array(self._network.run()[0, 0])
