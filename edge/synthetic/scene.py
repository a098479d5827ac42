"""Camera frames of synthetic people in a drawn hallway."""

import cmath
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edge.finding.face import CENTRE, WIDTH, Placement
from edge.synthetic.people import GRID, SHEET, bust, model

CAMERA_NOISE = 2.0  # In grey levels.
# Left, top, right and bottom as shares of the frame, and BGR: a door, a picture and a dado rail.
FURNITURE = (
    ((0, 0.74, 1, 1), (150, 160, 158)),
    ((0, 0.72, 1, 0.74), (214, 220, 222)),
    ((0.03, 0.04, 0.3, 1), (214, 220, 222)),
    ((0.05, 0.07, 0.28, 1), (124, 102, 72)),
    ((0.08, 0.12, 0.25, 0.5), (204, 186, 160)),
    ((0.74, 0.14, 0.94, 0.38), (58, 76, 98)),
    ((0.75, 0.155, 0.93, 0.28), (206, 184, 150)),
    ((0.75, 0.28, 0.93, 0.365), (104, 146, 116)),
)
WALL = 184, 196, 202


class Figure(NamedTuple):
    """One person in one frame."""

    seed: int
    x: float = 160  # Of the face's centre, in pixels.
    y: float = 110
    width: float = 90  # Of the face's box, for a face of average shape.
    turn_deg: float = 0  # Towards the image's right. Convincing up to about 25 either way.
    nod_deg: float = 0  # Downwards.
    roll_deg: float = 0  # Clockwise.
    light: float = 0  # From -1, a lamp at the image's left, to 1.
    brightness: float = 1


def render(
    figures: Iterable[Figure], size: tuple[int, int] = (320, 240), noise_seed: int = 0
) -> np.ndarray:
    """A uint8 BGR frame of that width and height. Later figures stand before earlier ones."""
    frame = _hallway(size).copy()
    for figure in figures:
        step = cmath.rect(figure.width / WIDTH, math.radians(figure.roll_deg))
        placement = SHEET.within(Placement(step, complex(figure.x, figure.y) - step * CENTRE))
        sheet = _posed(figure)
        if abs(step) < 1:  # Shrinking would alias.
            sheet = cv2.GaussianBlur(sheet, (0, 0), 0.4 / abs(step))
        layer = cv2.warpAffine(sheet, placement.matrix(), size, flags=cv2.INTER_CUBIC)
        frame = frame * (1 - layer[..., 3:]) + layer[..., :3]
    noise = np.random.default_rng(noise_seed).standard_normal((*frame.shape[:2], 1), np.float32)
    return np.asarray((frame + CAMERA_NOISE * noise).clip(0, 255), np.uint8)


def _posed(figure: Figure) -> np.ndarray:
    """The bust, lit and turned, with its shirt drawn out so that it does not end in the air."""
    depth = model().array("depth").astype(np.float32)
    facing_lamp = -figure.light * np.tanh(np.gradient(depth, axis=1))
    sheet = bust(figure.seed).copy()
    sheet[..., :3] *= (figure.brightness * (1 + 0.4 * facing_lamp))[..., None]
    lean = np.sin(np.radians([figure.turn_deg, figure.nod_deg], dtype=np.float32))[:, None, None]
    source = GRID
    for _ in range(5):  # Where a pixel comes from depends on the depth there.
        there = cv2.remap(depth, source[0], source[1], cv2.INTER_LINEAR)
        source = 0.3 * source + 0.7 * (GRID - lean * there)
    sheet = cv2.remap(sheet, source[0], source[1], cv2.INTER_CUBIC)
    return cv2.copyMakeBorder(sheet[:-12], 0, len(sheet), 0, 0, cv2.BORDER_REPLICATE)


@lru_cache(maxsize=4)
def _hallway(size: tuple[int, int]) -> np.ndarray:
    width, height = size
    room = np.full((height, width, 3), WALL, np.float32)
    for shares, colour in FURNITURE:
        left, top, right, bottom = (np.array(shares) * (size * 2)).astype(int)
        room[top:bottom, left:right] = colour
    room *= np.linspace(1.05, 0.85, height, dtype=np.float32)[:, None, None]
    return cv2.GaussianBlur(room, (0, 0), width / 250)
