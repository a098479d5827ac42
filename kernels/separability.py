"""The circular separability filter, and the papers' way to choose a point from its peaks."""

import numpy as np

from kernels.jit import inline, kernel

RING_RATIO = 1.8  # The ring's outer radius over the disc's radius.
CHUNK = 512  # Pixels whose sums are built together, small enough to stay in the first cache.
PATCH = 16
CANDIDATE_SEPARABILITY = 0.05


def scratch_for(pixels: int) -> np.ndarray:
    return np.zeros((5, max(pixels + 1, CHUNK)), np.int32)


@inline
def _sum_disc(running: np.ndarray, start: int, width: int, radius: float, sums: np.ndarray) -> int:
    """Sum the disc around each of the pixels from `start` on, and return the disc's area."""
    sums[:] = 0
    area = 0
    for row in range(-int(radius), int(radius) + 1):
        half = int(np.sqrt(radius * radius - row * row))
        before, after = (
            running[start + row * width - half :],
            running[start + row * width + half + 1 :],
        )
        for at in range(len(sums)):
            sums[at] += after[at] - before[at]
        area += 2 * half + 1
    return area


@kernel(fastmath=True)
def separability(
    image: np.ndarray, radii: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` (radii, height, width) with between-region over total variance.

    The regions are a disc and the ring around it. The value is negative where the disc is the
    brighter, and zero where the ring leaves the image. `image` is contiguous uint8; radii are
    at most 50. Running sums may wrap around, since their differences are right all the same.
    """
    height, width = image.shape
    pixels, sums, squares = image.reshape(image.size), scratch[0], scratch[1]
    total = total_squares = np.int64(0)
    for at in range(len(pixels)):
        value = np.int64(pixels[at])
        total, total_squares = total + value, total_squares + value * value
        sums[at + 1], squares[at + 1] = total, total_squares
    for number in range(len(radii)):
        outer = RING_RATIO * radii[number]
        margin, flat = int(outer), out[number].reshape(image.size)
        flat[:] = 0
        first = margin * (width + 1)
        for start in range(first, len(pixels) - first, CHUNK):
            count = min(CHUNK, len(pixels) - first - start)
            disc, whole, whole_squares = scratch[2, :count], scratch[3, :count], scratch[4, :count]
            disc_area = _sum_disc(sums, start, width, radii[number], disc)
            area = _sum_disc(sums, start, width, outer, whole)
            _sum_disc(squares, start, width, outer, whole_squares)
            weight, result = disc_area * max(area - disc_area, 1), flat[start : start + count]
            for at in range(count):
                gap = np.float64(whole[at]) * disc_area - np.float64(disc[at]) * area
                spread = np.float64(whole_squares[at]) * area - np.float64(whole[at]) * whole[at]
                result[at] = np.float32(gap * abs(gap)) / np.float32(max(spread, 1.0) * weight)
        for row in range(height):
            out[number, row, :margin] = 0
            out[number, row, max(width - margin, 0) :] = 0


@inline
def _pattern_similarity(patch: np.ndarray, basis: np.ndarray) -> float:
    """The squared cosine between a patch, less its mean, and a subspace of zero-mean rows."""
    total = squares = projected = np.float32(0)
    for row in range(PATCH):
        for column in range(PATCH):
            value = np.float32(patch[row, column])
            total, squares = total + value, squares + value * value
    for vector in range(len(basis)):
        dot = np.float32(0)
        for row in range(PATCH):
            for column in range(PATCH):
                dot += np.float32(patch[row, column]) * basis[vector, row * PATCH + column]
        projected += dot * dot
    return float(projected) / max(float(squares - total * total / (PATCH * PATCH)), 1.0)


@inline
def _peak_offset(before: float, peak: float, after: float) -> float:
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)


@kernel(fastmath=True)
def choose_point(
    window: np.ndarray, maps: np.ndarray, basis: np.ndarray, reach: float, out: np.ndarray
) -> None:
    """Choose the dark spot near the window's middle pixel that looks most like the pattern.

    `maps` comes from `separability`; its first plane is overwritten with the best over radii.
    Peaks within `reach` pixels are scored by separability, pattern similarity and nearness.
    `out` gets x and y from the middle, separability and similarity, or zeros if there is no peak.
    """
    best = maps[0]
    for plane in range(1, len(maps)):
        for row in range(best.shape[0]):
            for column in range(best.shape[1]):
                best[row, column] = max(best[row, column], maps[plane, row, column])
    middle, top_score, half = len(window) // 2, 0.0, PATCH // 2
    span = min(int(reach), len(window) - middle - half)
    out[:] = 0
    for y in range(middle - span, middle + span + 1):
        for x in range(middle - span, middle + span + 1):
            peak, highest = best[y, x], np.float32(CANDIDATE_SEPARABILITY)
            for row in range(y - 1, y + 2):
                for column in range(x - 1, x + 2):
                    highest = max(highest, best[row, column])
            if peak < highest:
                continue
            similarity = _pattern_similarity(window[y - half :, x - half :], basis)
            distance = ((x - middle) ** 2 + (y - middle) ** 2) / (reach * reach)
            score = np.sqrt(peak) * similarity * similarity * np.exp(-distance)
            if score > top_score:
                top_score = score
                out[0] = x - middle + _peak_offset(best[y, x - 1], peak, best[y, x + 1])
                out[1] = y - middle + _peak_offset(best[y - 1, x], peak, best[y + 1, x])
                out[2], out[3] = peak, similarity
