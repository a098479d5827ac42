"""The papers' four points: separability proposes dark spots, and a pattern subspace chooses."""

from typing import NamedTuple

import numpy as np

from edge.errors import PackError
from edge.finding.face import EYE_SPAN, NOSTRILS, Face, Placement
from edge.finding.pyramid import Pyramid
from edge.packs.pack import Pack
from kernels.separability import PATCH, choose_point, scratch_for, separability

WINDOW = 33
SPAN_PIXELS = 36  # Between the eyes, in a window.
RADII = {"pupil": np.array([2.0, 3.0, 4.0]), "nostril": np.array([1.5, 2.3, 3.0])}
KINDS = {0: "pupil", 1: "pupil", 5: "nostril", 6: "nostril"}  # By index among a face's points.
RIGHT_HAND = (1, 6)
REACH = 0.06  # In eye spans.
LEAST_SEPARABILITY = 0.12


class Spot(NamedTuple):
    point: complex
    separability: float
    similarity: float


def patterns_of(pack: Pack) -> dict[str, np.ndarray]:
    """The kernel checks no bounds, so they are checked here."""
    patterns = {kind: pack.array(f"spots.{kind}") for kind in RADII}
    for kind, basis in patterns.items():
        is_basis = basis.dtype == np.float32 and basis.shape[1:] == (PATCH * PATCH,)
        if not (is_basis and len(basis) <= PATCH * PATCH and (abs(basis) <= 1).all()):
            raise PackError(f"the {kind} pattern in the pack {pack.folder} is malformed")
    return patterns


class SpotFinder:
    """`patterns` holds a (dimensions, PATCH * PATCH) basis for "pupil" and for "nostril"."""

    def __init__(self, patterns: dict[str, np.ndarray]) -> None:
        self._patterns = patterns

    def _cut(self, pyramid: Pyramid, face: Face, index: int) -> tuple[np.ndarray, complex]:
        """The window around a point, mirrored on the right so that one pattern serves both."""
        step = face.placement.step * EYE_SPAN / SPAN_PIXELS
        window = np.empty((WINDOW, WINDOW), np.uint8)
        pyramid.cut(Placement(step, face.points[index] - step * (WINDOW // 2) * (1 + 1j)), window)
        return (window[:, ::-1].copy() if index in RIGHT_HAND else window), step

    def patch(self, pyramid: Pyramid, face: Face, index: int) -> np.ndarray:
        """The pattern at one of the face's points."""
        start = WINDOW // 2 - PATCH // 2
        return self._cut(pyramid, face, index)[0][
            start : start + PATCH, start : start + PATCH
        ].flatten()

    def find(self, pyramid: Pyramid, face: Face, index: int, reach: float) -> Spot:
        """The best spot near one of the face's points, or that point with no separability."""
        (window, step), kind = self._cut(pyramid, face, index), KINDS[index]
        maps, chosen = np.zeros((3, WINDOW, WINDOW), np.float32), np.zeros(4, np.float32)
        separability(window, RADII[kind], scratch_for(WINDOW * WINDOW), maps)
        choose_point(window, maps, self._patterns[kind], reach * SPAN_PIXELS, chosen)
        across, down, *scores = chosen.tolist()
        offset = complex(-across if index in RIGHT_HAND else across, down)
        return Spot(face.points[index] + step * offset, *scores)

    def refine(self, pyramid: Pyramid, face: Face) -> Face:
        """Move pupils and nostrils towards their spots. Nostrils with no dark spot are hidden."""
        points, visible = face.points.copy(), set()
        reach_pixels = REACH * EYE_SPAN * abs(face.placement.step)
        for index, kind in KINDS.items():
            spot = self.find(pyramid, face, index, 2 * REACH)
            if spot.separability >= LEAST_SEPARABILITY:
                visible.add(kind)
                if abs(spot.point - points[index]) <= reach_pixels:
                    # The network and the spot err about equally, and in different ways.
                    points[index] = (points[index] + spot.point) / 2
        if "nostril" not in visible:
            points[NOSTRILS] = complex(np.nan, np.nan)
        return Face(points, face.score)
