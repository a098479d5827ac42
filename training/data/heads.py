"""Heads that can be lit and turned: London Set photos, draped over their makers' landmarks.

Side light and cast shadows need lips, lids and nostrils in the right places, which the rough head
of `synthesis` lacks. Everything lies in the 112-pixel template, with depth towards the camera.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.features.patterns import NOSTRIL_DROP
from edge.finding.face import EYE_SPAN, PUPILS, TEMPLATE, as_complex, as_pairs
from training.data import sets
from training.data.synthesis import GRID

PIXELS_PER_MM = EYE_SPAN / 63
SHRINK = 4  # The photos are decoded this much smaller, which is still finer than the template.
STIFFNESS = 3.0
DEPTH_SPREAD_MM = 1.5  # Between people, at each landmark.
# Millimetres in front of the pupils on a typical adult, estimated, by landmark number.
DEPTHS_MM: dict[str, dict[tuple[int, ...], float]] = {
    "eyes": {(0, 1): 0, (18, 27): -9, (22, 23): -5, (20, 25): 1.5, (29, 32): -0.5, (36, 41): 1},
    "sockets": {(34, 43): -9, (38, 39): -3, (46, 47): 0, (45, 48): 2, (44, 49): 1},
    "under brows": {(76, 77): 9, (84, 85): 7, (83, 86): 1, (71, 82): -11},
    "over brows": {(75, 78): 12, (74, 79): 10, (73, 80): 5, (72, 81): -3, (139,): 0},
    "nose": {(50, 56): 10, (51, 57): 11, (52, 58): 16, (53, 59): 22, (54, 60): 28, (55,): 19},
    "wings": {(61, 66): 12, (62, 67): 8, (63, 68): 7, (64, 69): 12, (65, 70): 15, (179, 182): 23},
    "cheeks": {(164, 167): -17, (165, 168): -6, (166, 169): 2, (158, 161): 7, (159, 162): 6},
    "upper lip": {(170, 172): 15, (171, 173): 16.5, (89, 91): 18, (88, 92): 14, (160, 163): 1},
    "lower lip": {(87, 93): 3, (96,): 14, (94, 98): 10, (106,): 14, (105, 107): 13, (104, 108): 9},
    "chin": {(177,): 8, (176, 178): 6, (174,): 10, (175,): 7, (129,): -3, (127, 131): -14},
    "outline": {
        (134, 144): -30,
        (109, 112): -48,
        (111, 114): -48,
        (125, 133): -36,
        (126, 132): -24,
    },
}
# The same half way between two landmarks: the nose's ridge, and the lower lip's.
RIDGES_MM = {(50, 56): 13, (51, 57): 14, (52, 58): 19, (53, 59): 25, (54, 60): 33, (101, 106): 17}


class Head(NamedTuple):
    albedo: np.ndarray
    depth: np.ndarray  # In pixels, and about zero at the pupils.

    def mirrored(self) -> "Head":
        return Head(self.albedo[:, ::-1].copy(), self.depth[:, ::-1].copy())

    def shading(self, lamp: np.ndarray, gloss: float) -> np.ndarray:
        """The head under one distant lamp, given as a unit vector (right, down, forward)."""
        slope_y, slope_x = np.gradient(self.depth)
        lengths = np.sqrt(1 + slope_x**2 + slope_y**2)

        def facing(way: np.ndarray) -> np.ndarray:
            x, y, z = (way / np.linalg.norm(way)).tolist()
            return np.asarray(np.maximum(z - x * slope_x - y * slope_y, 0) / lengths)

        open_to_lamp = self._open_to(lamp)
        # Light spreads a little under the skin, which softens shadows but not highlights.
        matt = cv2.GaussianBlur(facing(lamp) * open_to_lamp, (0, 0), 0.7)
        shine = facing(lamp + np.array([0, 0, 1])) ** 24 * open_to_lamp
        return np.asarray(self.albedo * matt + gloss * shine, np.float32)

    def _open_to(self, lamp: np.ndarray) -> np.ndarray:
        """0 in a cast shadow and 1 elsewhere, by marching each pixel's ray towards the lamp."""
        x, y, z = (lamp / max(np.hypot(*lamp[:2]), 1e-3)).tolist()
        blocked = np.zeros_like(self.depth)
        for step in np.geomspace(1.5, 40, 14).tolist():
            there = GRID[0] + step * x, GRID[1] + step * y
            ground = cv2.remap(self.depth, *there, cv2.INTER_LINEAR, borderValue=(-999,))
            blocked = np.maximum(blocked, ground - self.depth - step * z)
        return np.asarray(1 - np.minimum(blocked, 1))


def _depth_through(rng: np.random.Generator, marks: np.ndarray) -> np.ndarray:
    """A thin-plate spline through the landmarks, at about the depths in the tables."""
    known = [(marks[list(pair)].mean(), float(mm)) for pair, mm in RIDGES_MM.items()]
    for part in DEPTHS_MM.values():
        for numbers, usual_mm in part.items():
            mm = rng.normal(usual_mm, DEPTH_SPREAD_MM)
            known += [(marks[number], mm) for number in numbers]
    places, depths_mm = (np.array(column) for column in zip(*known, strict=True))

    def terms(points: np.ndarray) -> np.ndarray:
        apart = np.abs(points[:, None] - places)
        return np.column_stack([apart**2 * np.log(apart + 1e-9), points.real**0, as_pairs(points)])

    count, fit = len(places), terms(places)
    balance = np.hstack([fit[:, count:].T, np.zeros((3, 3))])
    system = np.vstack([fit + STIFFNESS * np.eye(count, count + 3), balance])
    weights = np.linalg.solve(
        system, np.r_[depths_mm * PIXELS_PER_MM * rng.uniform(0.75, 1.2), 0, 0, 0]
    )
    depth = terms((GRID[0] + 1j * GRID[1]).ravel()) @ weights
    return np.asarray(depth.reshape(GRID[0].shape), np.float32)


def london_heads(rng: np.random.Generator, data: Path) -> Iterator[Head]:
    """Each person's neutral photo, with pupils and nostrils where the patterns expect them."""
    wanted = np.r_[TEMPLATE[PUPILS], TEMPLATE[PUPILS].mean() + 1j * NOSTRIL_DROP * EYE_SPAN]
    for portrait in sets.portraits(data):
        if not (file := portrait.path.with_suffix(".tem")).exists():
            continue
        points = (np.loadtxt(file, skiprows=1, max_rows=189) + 0.5) / SHRINK - 0.5
        found = np.vstack([points[:2], points[[65, 179, 182, 70]].mean(axis=0)])
        matrix = np.linalg.solve(np.c_[found, np.ones(3)], as_pairs(wanted)).T
        grey = sets.read_image(portrait.path, cv2.IMREAD_REDUCED_GRAYSCALE_4)
        grey = cv2.GaussianBlur(grey, (0, 0), 0.6)
        depth = _depth_through(rng, as_complex(points @ matrix[:, :2].T + matrix[:, 2]))
        # The studio's broad frontal light has shaded the slopes once already.
        studio = 0.5 + 0.5 / np.sqrt(1 + np.square(np.gradient(depth)).sum(axis=0))
        yield Head(cv2.warpAffine(grey, matrix, depth.shape) / studio, depth)
