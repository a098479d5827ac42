"""Whether a head moves against what is right beside it, or the two move as one plane.

Nobody stands quite still, and on a picture the background is carried along with the face. Each
patch beside the head votes for whichever explains it far better, so passers-by spoil only a few.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edge.finding.face import Face, Placement
from edge.liveness.align import Aligner
from edge.liveness.crops import in_frame, pixels_of, places_of
from edge.picture import Picture

SIZE, PATCHES = 56, 14  # Along a side.
# In the template's pixels. The reach is less than the surroundings network's, so that it sees any
# picture's edge that could pass for a head's. Hair may go with either side, and is left out.
MIDDLE, SIDE = 56 + 56j, 224
FACE, HEAD, SHOULDERS = (56 + 64j, 36 + 44j), (56 + 61j, 56 + 80j), 130
NEAR, CROWN, FAR_PER_NEAR = 80, 0, 4
BY_CHANCE = 0.25  # The share of patches that may stay on a sheet, along the line that it turns on.
FRAME_MARGIN = 16
STRONG_DETAIL = 0.12  # As a share of the crop's brightness. Stronger edges count no more.
# Ratios of squared errors.
CLEAR = 3  # Over the face's own, which holds the noise, glare and moiré that lie over everything.
NOISE_ONLY = 1.5  # Over the face's own again, for a patch that has not changed.
STAYED = 8  # A bent sheet has places that nearly stay, so this vote needs more than the other.

POOREST_MATCH = 0.1  # The share of the face's detail that may stay unexplained.


def _in_oval(places: np.ndarray, centre: complex, half_sides: complex) -> np.ndarray:
    offsets = places - centre
    return np.asarray(np.hypot(offsets.real / half_sides.real, offsets.imag / half_sides.imag) < 1)


CROP = Placement.square(MIDDLE, SIDE, SIZE)
_ALIGNER = Aligner(_in_oval(places_of(CROP, SIZE), *FACE))
_FACE_PIXEL = CROP.inverse().place(np.array(FACE[0])).item()
_PATCHES = places_of(Placement.square(MIDDLE, SIDE, PATCHES), PATCHES)
_BESIDE = ~_in_oval(_PATCHES, *HEAD) & (_PATCHES.imag < SHOULDERS)
_BY_THE_EARS = _BESIDE & (np.abs(_PATCHES.real - MIDDLE.real) < NEAR) & (_PATCHES.imag > CROWN)


class Votes(NamedTuple):
    stayed: int = 0
    carried: int = 0
    stayed_near: int = 0
    stayed_on_both_sides: int = 0  # On the side that has fewer.
    voters: int = 0  # Including those that neither explains.

    @property
    def for_sway(self) -> float:
        """Far patches also stay beyond a large picture's edge, so near ones must bear them out."""
        stayed = min(self.stayed, FAR_PER_NEAR * self.stayed_near)
        return stayed + min(2 * self.stayed_on_both_sides, stayed) - BY_CHANCE * self.voters

    @property
    def for_plane(self) -> int:
        """A person's hair and shoulders are carried too, so patches that stay count for more."""
        return self.carried - 4 * self.stayed


class Outline:
    """The edges on and around a face in one frame."""

    def __init__(self, picture: Picture, face: Face) -> None:
        self._crop = CROP.within(face.placement)
        pixels = pixels_of(picture, self._crop, SIZE).astype(np.float32)
        detail = pixels - cv2.GaussianBlur(pixels, (13, 13), 3)
        detail = np.tanh(detail / (STRONG_DETAIL * cv2.mean(pixels)[0] + 4))
        self._detail = cv2.GaussianBlur(detail, (5, 5), 0.8)
        margin = FRAME_MARGIN * abs(face.placement.step)
        self._voters = _BESIDE & in_frame(picture, face.placement.place(_PATCHES), margin)

    def moved_since(self, earlier: "Outline") -> float:
        """How far the face went across the frame, in the template's pixels."""
        if (face := _ALIGNER.match(self._detail, earlier._detail)) is None:
            return math.inf
        gap = face.matrix - self._staying(earlier)
        return math.hypot(*gap @ [_FACE_PIXEL.real, _FACE_PIXEL.imag, 1]) * abs(CROP.step)

    def votes_since(self, earlier: "Outline") -> Votes:
        """None are cast unless the face is much as it was, and has clearly moved."""
        face, on_face = _ALIGNER.match(self._detail, earlier._detail), _ALIGNER.indices
        if (
            face is None
            or face.noise > POOREST_MATCH * np.square(self._detail.take(on_face)).mean()
        ):
            return Votes()
        staying, noise = earlier._moved(self._staying(earlier)), face.noise
        if np.square((staying - self._detail).take(on_face)).mean() <= CLEAR * noise:
            return Votes()
        carrying = earlier._moved(face.matrix)
        if_stayed, if_carried = _gaps(staying, self._detail), _gaps(carrying, self._detail)
        telling = np.minimum(_gaps(staying, carrying), np.maximum(if_stayed, if_carried))
        voters = self._voters & earlier._voters & (telling > CLEAR * noise)
        stayed = voters & (if_stayed < np.minimum(if_carried / STAYED, NOISE_ONLY * noise))
        carried = voters & (if_carried < if_stayed / CLEAR)
        fewer = min(np.hsplit(stayed, 2), key=np.count_nonzero)
        return Votes(
            *(int(v.sum()) for v in (stayed, carried, stayed[_BY_THE_EARS], fewer, voters))
        )

    def _staying(self, earlier: "Outline") -> np.ndarray:
        """Where this crop's pixels lie in the earlier one, if nothing moves."""
        return self._crop.within(earlier._crop.inverse()).matrix()

    def _moved(self, matrix: np.ndarray) -> np.ndarray:
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        return cv2.warpAffine(self._detail, matrix, (SIZE, SIZE), None, flags, cv2.BORDER_REPLICATE)


def _gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean squared difference in each patch."""
    squares = np.square(first - second)
    return np.asarray(cv2.resize(squares, (PATCHES, PATCHES), interpolation=cv2.INTER_AREA))
