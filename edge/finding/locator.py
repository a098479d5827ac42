"""The finder's second stage: a network that checks one guess and gives the face's points."""

import math

import numpy as np

from edge.finding.face import Face, Placement
from edge.finding.pyramid import Pyramid
from edge.networks import Network
from edge.packs.pack import Pack
from kernels.warp import level

INPUT_SIZE = 64
CROP = Placement.square(56 + 70j, 104, INPUT_SIZE)
# The outputs are seven points in these units, then a logit.
OUTPUT_UNITS = Placement(8, (INPUT_SIZE - 1) * (0.5 + 0.5j))
MOST_GROWTH = 8  # Points that collapse or fly apart are no face, whatever the logit says.


class Locator:
    def __init__(self, pack: Pack) -> None:
        self._network = Network(pack, "locator", INPUT_SIZE, INPUT_SIZE)
        self._crop = np.zeros((INPUT_SIZE, INPUT_SIZE), np.uint8)

    def locate(self, pyramid: Pyramid, guess: Placement) -> Face:
        """The face near `guess`, with a score that says how likely there is one."""
        crop = CROP.within(guess)
        pyramid.cut(crop, self._crop)
        level(self._crop, self._network.input)
        outputs = self._network.run()[0, 0]
        points = OUTPUT_UNITS.within(crop).place(outputs[:14].view(np.complex64).astype(complex))
        face = Face(points, 0.5 + 0.5 * math.tanh(outputs[14] / 2))
        is_sensible = 1 / MOST_GROWTH < abs(face.placement.step / guess.step) < MOST_GROWTH
        return face if is_sensible else Face(points, 0.0)
