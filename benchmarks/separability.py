"""Times the separability map beside OpenCV's filters: python -m benchmarks.separability"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from benchmarks.table import Row, in_turns, print_table
from edge.finding.spots import RADII, WINDOW
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from kernels.separability import RING_RATIO, scratch_for, separability

PUPIL_RADII = RADII["pupil"]


def by_filters(image: np.ndarray) -> Callable[[], list[np.ndarray]]:
    """Three filters a radius, in float32, and nothing made twice that could be kept."""
    masks = []
    for radius in PUPIL_RADII:
        pair = []
        for reach in radius, RING_RATIO * radius:
            span = slice(-int(reach), int(reach) + 1)
            pair.append((np.hypot(*np.mgrid[span, span]) <= reach).astype(np.float32))
        disc, whole = pair
        odds = float(disc.sum() / (whole.sum() - disc.sum()))
        masks.append((odds, disc / disc.sum(), whole / whole.sum()))

    def maps() -> list[np.ndarray]:
        pixels = np.subtract(image, 128, dtype=np.float32)  # Keeps the variance's digits.
        squares, found = pixels * pixels, []
        for odds, disc, whole in masks:
            mean = cv2.filter2D(pixels, -1, whole)
            gap = mean - cv2.filter2D(pixels, -1, disc)
            variance = cv2.filter2D(squares, -1, whole) - mean * mean
            found.append(cv2.divide(gap * np.abs(gap), variance, scale=odds))
        return found

    return maps


def row(image: np.ndarray, calls: int) -> Row:
    out, scratch = np.zeros((len(PUPIL_RADII), *image.shape), np.float32), scratch_for(image.size)
    theirs = by_filters(image)
    times_ms = in_turns(lambda: separability(image, PUPIL_RADII, scratch, out), theirs, calls=calls)
    margin = int(RING_RATIO * PUPIL_RADII.max())
    if not (error := abs(out - theirs())[:, margin:-margin, margin:-margin].max()) < 0.01:
        raise SystemExit(f"the two separability maps differ by {error}")
    work = f"Separability map, {len(PUPIL_RADII)} radii, {image.shape[1]}x{image.shape[0]}"
    return Row(work, "The same by OpenCV's filters", *times_ms, 4)


def rows() -> Iterator[Row]:
    """The window that the finder really filters, and a whole frame."""
    cv2.setNumThreads(1)
    frame = cv2.cvtColor(render([Figure(DISTINCT[0])]), cv2.COLOR_BGR2GRAY)
    yield row(frame[80 : 80 + WINDOW, 125 : 125 + WINDOW].copy(), calls=100)
    yield row(frame, calls=20)


if __name__ == "__main__":
    print_table(rows())
