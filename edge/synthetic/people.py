"""People made from a seed: a face from a linear model, with drawn hair, ears and clothes.

The model's components come from the Face Research Lab London Set (DeBruine and Jones 2017,
CC BY 4.0), by `training.demo_faces`. A person is a random point in it, and nobody's likeness.
"""

from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from edge.finding.face import Placement
from edge.packs.pack import Pack

FOLDER = Path(__file__).parent / "model"
SHEET_SIZE = 200, 240  # A bust's width and height.
SHEET = Placement(1, -44 - 44j)  # From a bust's pixels to the face template's.
FACE_AREA = np.s_[44:176, 50:150]  # The part of a bust that the model covers.
GRID = np.mgrid[: SHEET_SIZE[1], : SHEET_SIZE[0]][::-1].astype(np.float32)
# Seeds that two different recognisers find least alike. Other seeds may resemble each other.
DISTINCT = (20, 87, 108, 120, 140, 158, 194, 285)

HAIR_COLOURS = ((24, 24, 28), (30, 36, 50), (38, 54, 82), (44, 72, 122), (84, 124, 156))
LIGHT_SKIN = 150  # Under this much red, hair is one of the two darkest.


@cache
def model() -> Pack:
    return Pack.load(FOLDER)


@lru_cache(maxsize=32)
def bust(seed: int) -> np.ndarray:
    """A person from the front: float32 BGR times opacity, and opacity. Shared, so read-only."""
    rng = np.random.default_rng(seed)
    low, high = model().array("range")
    weights = rng.standard_normal(len(low)).clip(low, high)
    mask = cv2.GaussianBlur(model().array("mask") / np.float32(255), (0, 0), 0.9)
    size = mask.shape[::-1]
    face = np.zeros((*GRID.shape[1:], 3), np.float32)
    face[FACE_AREA] = np.exp(
        _field("shade", weights, size)[..., None] + _field("tint", weights, size)
    ).clip(0, 255)
    opacity = np.zeros_like(GRID[0])
    opacity[FACE_AREA] = mask
    sheet = _surroundings(rng, np.median(face[opacity > 0.9], axis=0))
    _paint(sheet, opacity, face)
    shift_x, shift_y = cv2.split(_field("shape", weights, SHEET_SIZE))
    sheet = cv2.remap(sheet, GRID[0] - shift_x, GRID[1] - shift_y, cv2.INTER_CUBIC)
    sheet.flags.writeable = False
    return sheet


def _field(name: str, weights: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    mean, modes, steps = (model().array(f"{name}.{part}") for part in ("mean", "modes", "steps"))
    field = mean + np.tensordot((weights * steps).astype(np.float32), modes, 1)
    return np.asarray(cv2.resize(field, size, interpolation=cv2.INTER_CUBIC))


def _surroundings(rng: np.random.Generator, skin: np.ndarray) -> np.ndarray:
    """All but the face, from back to front."""
    x, y = GRID[0] + SHEET.origin.real - 56, GRID[1] + SHEET.origin.imag

    def oval(at_x: float, at_y: float, width: float, height: float, power: float = 2) -> np.ndarray:
        reach = (abs((x - at_x) / width) ** power + abs((y - at_y) / height) ** power) ** (
            1 / power
        )
        return np.asarray(((1 - reach) * min(width, height) / 1.5).clip(0, 1))

    hair = np.array(HAIR_COLOURS[rng.integers(len(HAIR_COLOURS) if skin[2] > LIGHT_SKIN else 2)])
    parting = rng.uniform(-22, 22)
    combed = np.arctan2(x - parting, y + 26 + 0.004 * x**2) + 0.004 * x
    strands = np.interp(combed, np.linspace(-3.6, 3.6, 260), rng.normal(1, 0.16, 260))
    sheen = 0.75 + 0.6 * np.exp(-(((np.hypot(x, y - 40) - 46) / 9) ** 2) - (x / 40) ** 2)
    hair = hair * cv2.GaussianBlur(strands * sheen, (0, 0), 0.6)[..., None]
    shirt = rng.uniform(50, 170, 3) * (1 - 0.35 * (x / 95) ** 2)[..., None]
    neck = skin * (0.62 + 0.3 * ((y - 112) / 36).clip(0, 1) - 0.15 * (x / 32) ** 2)[..., None]

    sheet = np.zeros((*x.shape, 4), np.float32)
    if rng.random() < 0.5:
        _paint(sheet, oval(0, 74, 55, rng.uniform(50, 80), 3), 0.75 * hair)
    _paint(sheet, oval(0, 196, 97, 62, 2.6), shirt)
    _paint(sheet, np.maximum(oval(0, 116, 30, 36, 4), oval(0, 138, 33, 22)), neck)
    _paint(sheet, oval(0, 34, rng.uniform(48, 53), rng.uniform(50, 58), 2.3), hair)
    for side in (-1, 1):
        _paint(sheet, oval(side * 42, 64, 7, 15), 0.8 * skin)
        _paint(sheet, 0.5 * oval(side * 42, 64, 4.5, 10), 0.5 * skin)
    return sheet


def _paint(sheet: np.ndarray, opacity: np.ndarray, colour: np.ndarray) -> None:
    sheet *= 1 - opacity[..., None]
    sheet[..., :3] += opacity[..., None] * colour
    sheet[..., 3] += opacity
