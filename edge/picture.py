"""One checked frame, as every later stage reads it."""

import math

import cv2
import numpy as np

from edge.errors import FrameError
from edge.finding.face import Placement, as_pairs
from edge.finding.pyramid import Pyramid
from edge.limits import MAX_PHOTO_PIXELS


def check_frame(frame: np.ndarray) -> None:
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise FrameError(f"a frame must hold uint8 values from 0 to 255, not {frame.dtype}")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise FrameError(f"a frame must be grey, BGR or BGRA, not of shape {frame.shape}")
    height, width = frame.shape[:2]
    if min(height, width) < 2 or height * width > MAX_PHOTO_PIXELS:
        raise FrameError(
            f"a frame must have from 2x2 to {MAX_PHOTO_PIXELS} pixels, not {width}x{height}"
        )


class Picture(Pyramid):
    """A pyramid of the frame in grey that can also cut crops in the frame's own colours."""

    def __init__(self, frame: np.ndarray) -> None:
        check_frame(frame)
        height, width = frame.shape[:2]
        self._colour = frame if frame.size > height * width else None
        grey = frame if self._colour is None else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        super().__init__(grey.reshape(height, width))

    def cut_in_colour(self, crop: Placement, size: int) -> np.ndarray:
        """A new square, BGR if the frame has colour and otherwise grey."""
        pyramids: list[Pyramid] = [self]
        if self._colour is not None:
            # Only the part around the crop is split, from a corner that every halving shares.
            grid = 2 << max(math.ceil(math.log2(abs(crop.step))), 0)
            corners = as_pairs(crop.place(size * np.array([0, 1, 1j, 1 + 1j]))) // grid
            last = np.maximum((self.width // grid, self.height // grid), 1) - 1
            left, top = grid * np.clip(corners.min(axis=0) - 1, 0, last).astype(int)
            right, bottom = grid * np.maximum(corners.max(axis=0) + 2, 1).astype(int)
            part = self._colour[top:bottom, left:right]
            pyramids = [Pyramid(plane) for plane in cv2.split(part)[:3]]
            crop = crop.within(Placement(1, -complex(left, top)))
        planes = np.empty((len(pyramids), size, size), np.uint8)
        for pyramid, plane in zip(pyramids, planes, strict=True):
            pyramid.cut(crop, plane)
        return cv2.merge(list(planes))
