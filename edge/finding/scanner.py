"""The finder's first stage: one small network proposes faces at each level of the pyramid."""

import math
from functools import lru_cache

import cv2
import numpy as np

from edge.finding.face import CENTRE, WIDTH, Placement
from edge.finding.pyramid import Pyramid
from edge.networks import Network
from edge.packs.pack import Pack

STRIDE = 8
MIDDLE_WIDTH = 28  # Each level serves faces from 20 to 40 of its own pixels wide.
SMALLEST_LEVEL = 20
MOST_PIXELS = 600_000  # In the first level scanned. Above 1080p, the smallest face grows.
LEAST_LOGIT = -1.5
MOST_PROPOSALS = 128
SAME_FACE = 0.4  # In face widths.
# Seven bits, with more of them spent on the dark tones.
TONES = np.rint(127 * (np.arange(256) / 255) ** 0.6).astype(np.uint8)


class Scanner:
    def __init__(self, pack: Pack) -> None:
        self._network = lru_cache(24)(lambda height, width: Network(pack, "scanner", height, width))

    def propose(self, pyramid: Pyramid, least_logit: float = LEAST_LOGIT) -> list[Placement]:
        """Upright guesses, the likeliest first."""
        found = []
        for number in range(1, pyramid.depth):
            height, width = pyramid.height >> number, pyramid.width >> number
            if min(height, width) < SMALLEST_LEVEL:
                break
            if height * width <= MOST_PIXELS:
                network = self._network(height, width)
                network.input[:] = cv2.LUT(pyramid.level(number), TONES)
                found += _peaks(network.run(), pyramid.placement_of(number), least_logit)
        proposals: list[Placement] = []
        for _, guess in sorted(found, key=lambda peak: -peak[0]):
            if not any(_same(guess, other) for other in proposals):
                proposals.append(guess)
                if len(proposals) == MOST_PROPOSALS:
                    break
        return proposals


def _same(first: Placement, second: Placement) -> bool:
    return first.distance(second) < SAME_FACE and 0.6 < first.width / second.width < 1 / 0.6


def _peaks(
    cells: np.ndarray, level: Placement, least_logit: float
) -> list[tuple[float, Placement]]:
    """A cell holds a logit, the face's offset in cells, and the logarithm of its width."""
    peaks = []
    for row, column in zip(*np.nonzero(cells[:, :, 0] > least_logit), strict=True):
        logit, across, down, size = cells[row, column, :4].tolist()
        step = MIDDLE_WIDTH / WIDTH * math.exp(min(max(size, -1), 1))
        centre = STRIDE * complex(column + across, row + down)
        peaks.append((logit, Placement(step, centre - step * CENTRE).within(level)))
    return peaks
