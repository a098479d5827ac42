"""The papers' two face patterns, from a grey square that is already warped into place."""

import numpy as np
from numpy.typing import NDArray

from kernels.jit import kernel
from kernels.lanes import Floats
from kernels.rows import dot, scale

SIDE = 15
GREY_LEVELS = 256


@kernel
def _to_unit_length(pattern: Floats) -> None:
    energy = dot(pattern, pattern)
    if energy > 0:
        scale(pattern, np.float32(1) / np.sqrt(energy), pattern)


@kernel
def pixel_pattern(square: NDArray[np.uint8], out: Floats) -> None:
    """Fukui and Yamaguchi's pattern: 15 x 15 pixels at unit length. Black gives zeros."""
    for y in range(SIDE):
        for x in range(SIDE):
            out[y * SIDE + x] = square[y, x]
    _to_unit_length(out)


@kernel
def gradient_pattern(square: NDArray[np.uint8], levels: Floats, out: Floats) -> None:
    """Nishiyama et al.'s pattern, from 30 x 30 pixels: equalised, halved, vertical gradient.

    `out` gets 210 values at unit length, or zeros for a flat square. `levels` is 256 of scratch.
    """
    levels[:] = 0
    for y in range(2 * SIDE):
        for x in range(2 * SIDE):
            levels[square[y, x]] += 1
    # Equalising's offset and scale drop out in the gradient and the length, so counts will do.
    for level in range(1, GREY_LEVELS):
        levels[level] += levels[level - 1]
    for x in range(SIDE):
        above = np.float32(0)
        for y in range(SIDE):
            top, bottom = square[2 * y], square[2 * y + 1]
            here = levels[top[2 * x]] + levels[top[2 * x + 1]]
            here += levels[bottom[2 * x]] + levels[bottom[2 * x + 1]]
            if y:
                out[(y - 1) * SIDE + x] = here - above
            above = here
    _to_unit_length(out)
