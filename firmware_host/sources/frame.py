"""A picture and its time."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (height, width, 3) BGR, or (height, width) grey


class Frame(NamedTuple):
    image: Pixels
    captured_s: float  # on time.monotonic() from a camera; since the first frame from a file


Frames = Generator[Frame, None, None]  # closing it releases the file or camera
