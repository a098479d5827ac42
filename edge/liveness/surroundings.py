"""Whether a face sits on a body or on something held up: edges, bezels and fingers show which."""

import cv2
import numpy as np

from edge.finding.face import WIDTH, Face, Placement
from edge.liveness.crops import in_frame, pixels_of, places_of
from edge.networks import INPUT_ZERO, Network
from edge.packs.pack import Pack
from edge.picture import Picture

NAME = "surroundings"
SIZE = 64
CENTRE, SIDE = 56 + 70j, 3 * WIDTH  # In the template's pixels.
CROP = Placement.square(CENTRE, SIDE, SIZE)
UNSEEN = 0  # The input's value beyond the frame, which no pixel inside it takes.
NEIGHBOURHOOD = (7, 7)
FAINTEST_EDGE = 5.0  # In grey levels.


def outlines(crop: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The network's input. Contrast is evened out, so that white paper shows on a white shirt."""
    pixels = crop.astype(np.float32)
    detail = pixels - cv2.blur(pixels, NEIGHBOURHOOD)
    detail /= cv2.blur(np.abs(detail), NEIGHBOURHOOD) + FAINTEST_EDGE
    levels = cv2.addWeighted(detail, 30, pixels, 0.2, INPUT_ZERO - 22)
    return np.asarray(np.where(seen, levels.clip(12, 127).astype(np.uint8), np.uint8(UNSEEN)))


class Surroundings:
    """One thread at a time may use it."""

    def __init__(self, pack: Pack) -> None:
        self._network = Network(pack, NAME, SIZE, SIZE)
        self._places = places_of(CROP, SIZE).astype(np.complex64)

    def held_logit(self, picture: Picture, face: Face, *, mirrored: bool = False) -> float:
        """The log odds that the face is on a print or a screen."""
        crop = pixels_of(picture, CROP.within(face.placement), SIZE)
        seen = in_frame(picture, face.placement.place(self._places))
        self._network.input[:] = outlines(crop, seen)[:, :: -1 if mirrored else 1]
        return float(self._network.run()[0, 0, 0])
