"""A picture and its time."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (height, width, 3) BGR, or (height, width) grey


class Frame(NamedTuple):
    image: Pixels
    captured_s: float  # on time.monotonic() from a camera; since the first frame from a file


@dataclass
class Wishes:
    """What is asked of a camera. All but the size may change while it runs."""

    size: tuple[int, int] | None = None  # width and height
    interval_s: float = 0.0  # frames that come sooner are not converted
    exposure_stops: float = 0.0  # above what the camera would choose
    _due_s: float = field(default=-math.inf, init=False)

    def is_due(self, captured_s: float) -> bool:
        """Whether this frame is wanted. The mean rate holds, however the frames fall."""
        if captured_s < self._due_s and self.interval_s:
            return False
        self._due_s = max(self._due_s, captured_s - self.interval_s / 2) + self.interval_s
        return True


Frames = Generator[Frame, None, None]  # closing it releases the file or camera
