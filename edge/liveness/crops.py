"""Small helpers for the square crops that the checks compare. Places are complex: x + iy."""

import numpy as np

from edge.finding.face import Placement
from edge.picture import Picture


def places_of(crop: Placement, size: int) -> np.ndarray:
    """Where each pixel of a crop lies."""
    return crop.place(np.arange(size) + 1j * np.arange(size)[:, None])


def in_frame(picture: Picture, places: np.ndarray, margin: float = 0) -> np.ndarray:
    half = complex(picture.width, picture.height) / 2
    offsets = places - half
    across, down = np.abs(offsets.real), np.abs(offsets.imag)
    return np.asarray((across <= half.real - margin) & (down <= half.imag - margin))


def pixels_of(picture: Picture, crop: Placement, size: int) -> np.ndarray:
    pixels = np.empty((size, size), np.uint8)
    picture.cut(crop, pixels)
    return pixels
