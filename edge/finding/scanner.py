"""The finder's first stage: one small network proposes faces at each level of the pyramid."""

import math
from functools import lru_cache
from typing import NamedTuple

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
# The level below has four times the places to err in, and its faces give the locator less to check.
LEAST_FAR_LOGIT = 5.0
TILE, TILE_OVERLAP = 256, 32
MOST_PROPOSALS = 128
SAME_FACE = 0.4  # In face widths.
# Seven bits, with more of them spent on the dark tones.
TONES = np.rint(127 * (np.arange(256) / 255) ** 0.6).astype(np.uint8)


class Tile(NamedTuple):
    """A part of one level, in that level's pixels."""

    level: int
    left: int
    top: int
    width: int
    height: int

    @property
    def placement(self) -> Placement:
        return Placement(1, complex(self.left, self.top)).within(Pyramid.placement_of(self.level))


class _Peak(NamedTuple):
    logit: float
    centre: complex
    width: float


class Scanner:
    """One thread at a time may use it."""

    def __init__(self, pack: Pack) -> None:
        self._network = lru_cache(24)(lambda height, width: Network(pack, "scanner", height, width))

    def propose(self, pyramid: Pyramid, least_logit: float = LEAST_LOGIT) -> list[Placement]:
        """Upright guesses, the likeliest first."""
        peaks = []
        for level in range(_first_level(pyramid), pyramid.depth):
            whole = Tile(level, 0, 0, pyramid.width >> level, pyramid.height >> level)
            peaks += self._peaks(pyramid, whole, least_logit)
        return _distinct(peaks)

    def propose_far(self, pyramid: Pyramid, tile: Tile) -> list[Placement]:
        """Guesses of half the size that `propose` reaches, in one of the `far_tiles`."""
        return _distinct(self._peaks(pyramid, tile, LEAST_FAR_LOGIT))

    def _peaks(self, pyramid: Pyramid, tile: Tile, least_logit: float) -> list[_Peak]:
        """A cell holds a logit, the face's offset in cells, and the logarithm of its width."""
        level, left, top, width, height = tile
        if min(height, width) < SMALLEST_LEVEL:
            return []
        network = self._network(height, width)
        pixels = pyramid.level(level)[top : top + height, left : left + width]
        network.input[:] = cv2.LUT(pixels, TONES)
        cells, (step, origin) = network.run(), tile.placement
        rows, columns = np.nonzero(cells[:, :, 0] > least_logit)
        return [
            _Peak(
                logit,
                origin + step * STRIDE * complex(column + across, row + down),
                abs(step) * MIDDLE_WIDTH * math.exp(min(max(size, -1), 1)),
            )
            for row, column, (logit, across, down, size) in zip(
                rows.tolist(), columns.tolist(), cells[rows, columns, :4].tolist(), strict=True
            )
        ]


def far_tiles(pyramid: Pyramid) -> list[Tile]:
    """Overlapping tiles of one size over the level that is too large to scan in every frame."""
    level = _first_level(pyramid) - 1
    (lefts, width), (tops, height) = (
        _divided(side >> level) for side in (pyramid.width, pyramid.height)
    )
    return [Tile(level, left, top, width, height) for top in tops for left in lefts]


def _divided(side: int) -> tuple[list[int], int]:
    count = max(math.ceil((side - TILE_OVERLAP) / (TILE - TILE_OVERLAP)), 1)
    length = math.ceil((side + (count - 1) * TILE_OVERLAP) / count)
    return [(side - length) * n // max(count - 1, 1) for n in range(count)], length


def _first_level(pyramid: Pyramid) -> int:
    level = 1
    while (pyramid.height >> level) * (pyramid.width >> level) > MOST_PIXELS:
        level += 1
    return level


def _distinct(peaks: list[_Peak]) -> list[Placement]:
    kept: list[tuple[complex, float]] = []
    for _, centre, width in sorted(peaks, key=lambda peak: -peak.logit):
        for other_centre, other_width in kept:
            if abs(centre - other_centre) < SAME_FACE * max(width, other_width) and (
                0.6 < width / other_width < 1 / 0.6
            ):
                break
        else:
            kept.append((centre, width))
            if len(kept) == MOST_PROPOSALS:
                break
    return [Placement(width / WIDTH, centre - width / WIDTH * CENTRE) for centre, width in kept]
