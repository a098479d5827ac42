"""A grey frame with its halvings, from which every stage cuts its crops."""

import math

import cv2
import numpy as np

from edge.finding.face import Placement
from kernels.warp import warp

LONGEST_STEP = 1.6  # Up to this, one sample per output pixel hardly aliases.


class Pyramid:
    """Levels are made when first asked for. Threads that race for one make the same pixels."""

    def __init__(self, grey: np.ndarray) -> None:
        self._levels = {0: np.require(grey, None, ["C", "W"])}  # Other layouts would compile anew.
        self.height, self.width = grey.shape
        self.depth = min(grey.shape).bit_length() - 1  # The last level is at least 2x2.

    def level(self, number: int) -> np.ndarray:
        if number not in self._levels:
            last = self.level(number - 1)
            height, width = last.shape[0] // 2, last.shape[1] // 2
            even = last[: 2 * height, : 2 * width]
            self._levels[number] = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        return self._levels[number]

    @staticmethod
    def placement_of(number: int) -> Placement:
        """From a level's pixels to the frame's."""
        return Placement(2**number, (2**number - 1) * (0.5 + 0.5j))

    def cut(self, crop: Placement, out: np.ndarray) -> None:
        number = min(max(math.ceil(math.log2(abs(crop.step) / LONGEST_STEP)), 0), self.depth - 1)
        if number:
            crop = crop.within(self.placement_of(number).inverse())
        warp(self.level(number), crop.matrix(), out)
