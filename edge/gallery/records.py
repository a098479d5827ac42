"""What goes into the gallery and comes out of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CROP_SIZE = 160
CROP_POINTS = 7


@dataclass(frozen=True)
class Person:
    id: int  # from 1, and never given to anyone else
    name: str
    takes: int  # how often they were enrolled
    crops: int


@dataclass(frozen=True, eq=False)
class Crop:
    """One enrolled view of a face. The gallery sets `take` and `id`, both from 1."""

    image: NDArray[np.uint8]  # (160, 160) grey or (160, 160, 3) BGR
    points: NDArray[np.float32]  # (7, 2) as x, y in the image; NaN where hidden
    take: int = 0
    id: int = 0
