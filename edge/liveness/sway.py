"""Whether a head moves against what is right beside it, or the two move as one plane.

Nobody stands quite still, and on a picture the background is carried along with the face. Each
patch beside the head votes for whichever explains it far better, so passers-by spoil only a few.
"""

from typing import NamedTuple

import cv2
import numpy as np

from edge.finding.face import Face, Placement
from edge.liveness.crops import detail_of, in_frame, in_oval, places_of
from edge.liveness.sheet import BLUR, Mesh, match
from edge.picture import Picture

SIZE, PATCHES = 56, 14  # Along a side.
# In the template's pixels. The reach is less than the surroundings network's, so that it sees any
# picture's edge that could pass for a head's. Hair may go with either side, and is left out.
MIDDLE, SIDE = 56 + 56j, 224
FACE, HEAD, SHOULDERS = (56 + 64j, 36 + 44j), (56 + 61j, 56 + 80j), 130
FRAME_MARGIN = 16
STRONG_DETAIL = 0.12  # As a share of the crop's brightness. Stronger edges count no more.
# Ratios of squared errors.
CLEAR = 3  # Over the face's own, which holds the noise, glare and moiré that lie over everything.
NOISE_ONLY = 1.5  # Over the face's own again, for a patch that has not changed.
STAYED = 8  # A bent sheet has places that nearly stay, so this vote needs more than the other.

CROP = Placement.square(MIDDLE, SIDE, SIZE)
_MESH = Mesh(in_oval(places_of(CROP, SIZE), *FACE), bends=False)
_PATCHES = places_of(Placement.square(MIDDLE, SIDE, PATCHES), PATCHES)
_BESIDE = ~in_oval(_PATCHES, *HEAD) & (_PATCHES.imag < SHOULDERS)


class Votes(NamedTuple):
    stayed: int = 0
    carried: int = 0


class Scene:
    """The edges on and around a face in one frame."""

    def __init__(self, picture: Picture, face: Face) -> None:
        self._crop = CROP.within(face.placement)
        detail, brightness = detail_of(picture, self._crop, SIZE)
        self._detail = cv2.GaussianBlur(
            np.tanh(detail / (STRONG_DETAIL * brightness + 4)), (5, 5), BLUR
        )
        margin = FRAME_MARGIN * abs(face.placement.step)
        self._voters = _BESIDE & in_frame(picture, face.placement.place(_PATCHES), margin)

    def votes_since(self, earlier: "Scene") -> Votes:
        """None are cast unless the face has clearly moved."""
        if (face := match(_MESH, self._detail, earlier._detail)) is None:
            return Votes()
        staying = earlier._moved(self._crop.within(earlier._crop.inverse()).matrix())
        noise = float(face.unexplained.mean())
        if np.square(staying.take(_MESH.indices) - face.detail).mean() <= CLEAR * noise:
            return Votes()
        carrying = earlier._moved(_MESH.affine(face.warp))
        if_stayed, if_carried = _gaps(staying, self._detail), _gaps(carrying, self._detail)
        telling = np.minimum(_gaps(staying, carrying), np.maximum(if_stayed, if_carried))
        voters = self._voters & earlier._voters & (telling > CLEAR * noise)
        stayed = voters & (if_stayed < np.minimum(if_carried / STAYED, NOISE_ONLY * noise))
        carried = voters & (if_carried < if_stayed / CLEAR)
        return Votes(int(stayed.sum()), int(carried.sum()))

    def _moved(self, matrix: np.ndarray) -> np.ndarray:
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        return cv2.warpAffine(self._detail, matrix, (SIZE, SIZE), None, flags, cv2.BORDER_REPLICATE)


def _gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean squared difference in each patch."""
    squares = np.square(first - second)
    return np.asarray(cv2.resize(squares, (PATCHES, PATCHES), interpolation=cv2.INTER_AREA))
