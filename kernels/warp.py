"""Cuts a turned, scaled square out of a grey image, and levels it for a network."""

import numpy as np

from kernels.jit import inline, kernel

MOST_SAMPLES = 4  # Per output pixel and axis. Callers shrink the image first for larger steps.
LEVEL_MEAN, LEVEL_SPREAD, LEVEL_TOP = 64, 22, 127
LEAST_SPREAD = 3.0  # Flatter crops are noise, which should not be stretched.
FRACTION_BITS = 16


@inline
def _sample(image: np.ndarray, x: int, y: int) -> int:
    """The bilinear value, times 2**16, at a fixed-point place with a pixel to its lower right."""
    column, row = np.uint64(x >> FRACTION_BITS), np.uint64(y >> FRACTION_BITS)
    right, down, one = (x >> 8) & 255, (y >> 8) & 255, np.uint64(1)
    top = image[row, column] * (256 - right) + image[row, column + one] * right
    bottom = image[row + one, column] * (256 - right) + image[row + one, column + one] * right
    return int(top * (256 - down) + bottom * down)


@kernel
def warp(image: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` from `image` (both uint8, the image at least 2x2), repeating the image's edge.

    The 2x3 `matrix` takes output (x, y) to image (x, y), with pixel centres at whole numbers.
    When it shrinks, each output pixel averages a grid of samples, so that detail does not alias.
    """
    unit = 1 << FRACTION_BITS
    last_x, last_y = (image.shape[1] - 1) * unit - 1, (image.shape[0] - 1) * unit - 1
    step = np.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
    samples = min(max(int(step + 0.35), 1), MOST_SAMPLES)
    across_x, across_y = int(matrix[0, 0] * unit / samples), int(matrix[1, 0] * unit / samples)
    down_x, down_y = int(matrix[0, 1] * unit / samples), int(matrix[1, 1] * unit / samples)
    first = 0.5 / samples - 0.5
    origin_x = int((matrix[0, 2] + first * (matrix[0, 0] + matrix[0, 1])) * unit) + 128
    origin_y = int((matrix[1, 2] + first * (matrix[1, 0] + matrix[1, 1])) * unit) + 128
    share = unit // (samples * samples)
    for row in range(out.shape[0]):
        if samples == 1:  # The usual case, and the same result without the inner loops.
            x, y = origin_x + row * down_x, origin_y + row * down_y
            for column in range(out.shape[1]):
                value = _sample(image, min(max(x, 0), last_x), min(max(y, 0), last_y))
                out[row, column] = (value + unit // 2) >> FRACTION_BITS
                x, y = x + across_x, y + across_y
            continue
        for column in range(out.shape[1]):
            total = 0
            for fine_row in range(row * samples, (row + 1) * samples):
                x = origin_x + fine_row * down_x + column * samples * across_x
                y = origin_y + fine_row * down_y + column * samples * across_y
                for _ in range(samples):
                    total += _sample(image, min(max(x, 0), last_x), min(max(y, 0), last_y))
                    x, y = x + across_x, y + across_y
            out[row, column] = (total * share + (1 << 31)) >> 32


@kernel
def level(crop: np.ndarray, out: np.ndarray) -> tuple[float, float]:
    """Write `crop` to `out` as 7-bit pixels whose middle has a fixed mean and spread.

    Returns the middle's own mean and spread. Only the middle counts, so that a bright window
    behind a face does not darken it.
    """
    height, width = crop.shape
    middle = crop[height // 4 : height - height // 4, width // 4 : width - width // 4]
    total = squares = np.int64(0)
    for row in range(middle.shape[0]):
        for column in range(middle.shape[1]):
            value = np.int64(middle[row, column])
            total, squares = total + value, squares + value * value
    mean = total / middle.size
    spread = np.sqrt(max(squares / middle.size - mean * mean, 0.0))
    gain = np.int32(4096 * LEVEL_SPREAD / max(spread, LEAST_SPREAD))
    offset = np.int32(4096 * (LEVEL_MEAN + 0.5) - gain * mean)
    for row in range(height):
        for column in range(width):
            levelled = np.int32(crop[row, column] * gain + offset) >> 12
            out[row, column] = min(max(levelled, 0), LEVEL_TOP)
    return float(mean), spread
