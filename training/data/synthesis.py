"""What light, glasses and cheap cameras do to a face. Images are float32 grey, 0 to 255."""

from functools import cache

import cv2
import numpy as np

from edge.synthetic.camera import photograph as photograph
from edge.synthetic.camera import smooth_noise as smooth_noise
from training.data.teacher import CROP_SIZE, TEMPLATE

LIGHTS = 1024
GRID = np.mgrid[:CROP_SIZE, :CROP_SIZE][::-1].astype(np.float32)
# Bumps on an ellipsoid head, in the teacher's crop: x, y, half width, half height, depth.
RELIEF = (
    (56, 68, 6.5, 8, 13),
    (56, 56, 4, 11, 7),
    (38, 52, 10, 6, -5),
    (74, 52, 10, 6, -5),
    (56, 90, 13, 6, 3),
)


def head_depth() -> np.ndarray:
    """A rough head, in pixels towards the camera."""
    x, y = GRID
    depth = 40 * np.sqrt(np.maximum(1 - ((x - 56) / 47) ** 2 - ((y - 60) / 72) ** 2, 0.02))
    for at_x, at_y, width, height, rise in RELIEF:
        depth += rise * np.exp(-(((x - at_x) / width) ** 2) - ((y - at_y) / height) ** 2)
    return np.asarray(cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 1.5))


@cache
def _light_maps() -> np.ndarray:
    rng = np.random.default_rng(0)
    slope_y, slope_x = np.gradient(head_depth())
    normals = np.dstack([-slope_x, -slope_y, np.ones_like(slope_x)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    maps = []
    for _ in range(LIGHTS):
        lamp = np.array([rng.normal(0, 0.9), rng.normal(-0.2, 0.6), 1.0])
        shading = np.maximum(normals @ (lamp / np.linalg.norm(lamp)), 0) / (
            0.5 + normals[..., 2] / 2
        )
        light = (shading + rng.uniform(0.15, 1.2)) * np.exp(0.15 * smooth_noise(rng, 4))
        maps.append(light / light[32:96, 28:84].mean())
    return np.array(maps, np.float32)


def expose(crop: np.ndarray) -> np.ndarray:
    """Scale an aligned crop as a camera that meters on the face would."""
    face = crop[36:100:2, 28:84:2]
    return np.asarray(crop * np.float32(190 / (face.mean() + 2 * face.std() + 1)))


def relight(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """Light an aligned crop from a random side."""
    return np.asarray(crop * _light_maps()[rng.integers(LIGHTS)])


def add_glasses(
    rng: np.random.Generator, image: np.ndarray, eyes: np.ndarray = TEMPLATE[:2]
) -> np.ndarray:
    """Draw spectacles, with tint and glare, over two eyes."""
    fine = 16  # OpenCV draws to a sixteenth of a pixel with shift=4.
    left, right = eyes @ [1, 1j]
    span = right - left
    turn = np.exp(2j * np.pi * np.arange(20) / 20)
    squareness = rng.uniform(0.4, 1)
    lens = rng.uniform(0.35, 0.45) * np.sign(turn.real) * np.abs(turn.real) ** squareness
    lens = (
        lens + 1j * rng.uniform(0.18, 0.33) * np.sign(turn.imag) * np.abs(turn.imag) ** squareness
    )
    drop = span * (rng.normal(0, 0.03) + 1j * rng.normal(0.05, 0.04))
    rims = [eye + drop + span * lens for eye in (left, right)]
    bars = [
        np.array([rims[0][-1], rims[1][11]]),
        rims[0][11] - span * np.array([0, 0.25]),
        rims[1][-1] + span * np.array([0, 0.25]),
    ]
    lines = [(np.c_[line.real, line.imag] * fine).astype(np.int32) for line in rims + bars]
    glass, frame = np.zeros((2, *image.shape), np.uint8)
    thickness = max(1, round(abs(span) * rng.uniform(0.01, 0.08)))
    cv2.fillPoly(glass, lines[:2], (255,), cv2.LINE_AA, 4)
    cv2.polylines(frame, lines[:2], True, (255,), thickness, cv2.LINE_AA, 4)
    cv2.polylines(frame, lines[2:], False, (255,), thickness, cv2.LINE_AA, 4)
    glare = np.maximum(smooth_noise(rng, 14, len(image)) - 1, 0) * rng.uniform(-40, 90)
    image = image + glass * np.float32(1 / 255) * (
        np.maximum(glare, 0) - image * rng.uniform(-0.05, 0.25)
    )
    shade = rng.uniform(0, 50) if rng.random() < 0.8 else rng.uniform(100, 220)
    return np.asarray(image + frame * np.float32(rng.uniform(0.4, 1) / 255) * (shade - image))
