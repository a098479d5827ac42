"""Small helpers for the square crops that the checks compare. Places are complex: x + iy."""

import cv2
import numpy as np

from edge.finding.face import Placement
from edge.picture import Picture


def places_of(crop: Placement, size: int) -> np.ndarray:
    """Where each pixel of a crop lies."""
    return crop.place(np.arange(size) + 1j * np.arange(size)[:, None])


def in_oval(places: np.ndarray, centre: complex, half_sides: complex) -> np.ndarray:
    offsets = places - centre
    return np.asarray(np.hypot(offsets.real / half_sides.real, offsets.imag / half_sides.imag) < 1)


def in_frame(picture: Picture, places: np.ndarray, margin: float = 0) -> np.ndarray:
    half = complex(picture.width, picture.height) / 2
    offsets = places - half
    across, down = np.abs(offsets.real), np.abs(offsets.imag)
    return np.asarray((across <= half.real - margin) & (down <= half.imag - margin))


def pixels_of(picture: Picture, crop: Placement, size: int) -> np.ndarray:
    pixels = np.empty((size, size), np.uint8)
    picture.cut(crop, pixels)
    return pixels


def detail_of(picture: Picture, crop: Placement, size: int) -> tuple[np.ndarray, float]:
    """A crop less its broad shading, and its mean brightness."""
    pixels = pixels_of(picture, crop, size).astype(np.float32)
    return pixels - cv2.GaussianBlur(pixels, (13, 13), 3), cv2.mean(pixels)[0]
