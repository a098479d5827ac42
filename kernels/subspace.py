"""The input subspace of a sliding window of frames, updated by simultaneous iteration.

The window's correlation matrix (features x features) has the same eigenvalues as its Gram matrix
(frames x frames), which is far smaller and changes by one row a frame. So the iteration runs
there, on each direction's mixture of frames, starting from the last frame's answer.
"""

import numpy as np

from kernels.jacobi import diagonalise
from kernels.jit import kernel
from kernels.lanes import LANES, Floats, aligned_zeros, load, padded, splat, store
from kernels.rows import combine_rows, dot, orthonormalise, scale

LEAST_SHARE = 1e-5  # Of the sum of the eigenvalues. Weaker directions are rounding error.
SPARE_DIRECTIONS = 2  # They speed convergence, and one of them takes in the new frame.
ITERATIONS = 2
_TOLERANCE = 2e-3  # Finer rotations would be lost in what the iterations leave.

State = tuple[Floats, Floats, Floats, Floats, Floats, Floats]


def new_state(features: int, dimensions: int, window: int) -> State:
    """The arrays that `update` takes after its first three arguments, for an empty window."""
    tracked, width = dimensions + SPARE_DIRECTIONS, padded(window)
    return (
        aligned_zeros(window, padded(features)),
        aligned_zeros(window, width),
        aligned_zeros(2, tracked, width),
        aligned_zeros(tracked, tracked + width // LANES, LANES),
        aligned_zeros(dimensions, padded(features)),
        aligned_zeros(dimensions),
    )


@kernel
def _restart(mixtures: Floats, slot: int, frames: int) -> None:
    """Free the mixtures from the frame that left `slot`, and let one stand for the new frame."""
    for row in range(len(mixtures) - 1):
        if dot(mixtures[row], mixtures[row]) == 0:
            # An irregular start finds any direction that was too weak to be kept until now.
            for at in range(frames):
                mixtures[row, at] = (37 * (row + 2) * (at + 1) ** 2 % 101 - 50) / 101
        mixtures[row, slot] = 0
    mixtures[-1] = 0
    mixtures[-1, slot] = 1


@kernel
def _rayleigh_ritz(mixtures: Floats, images: Floats, small: Floats) -> None:
    """Rotate the mixtures into the best eigenvectors that they span, left in `small`."""
    size, vectors = len(mixtures), mixtures.shape[1] // LANES
    for p in range(size):
        for q in range(p + 1):
            store(small, (q, p), splat(dot(mixtures[p], images[q])))
        for at in range(vectors):
            store(small, (p, size + at), load(mixtures, (p, at * LANES)))
    diagonalise(small, _TOLERANCE)


@kernel
def _take_strongest(small: Floats, mixture: Floats) -> np.float32:
    """Move the strongest eigenvector left in `small` to `mixture`, and return its eigenvalue."""
    size, strongest = len(small), 0
    for row in range(size):
        if small[row, row, 0] > small[strongest, strongest, 0]:
            strongest = row
    for at in range(mixture.size // LANES):
        store(mixture, at * LANES, load(small, (strongest, size + at)))
    eigenvalue = np.float32(small[strongest, strongest, 0])
    small[strongest, strongest, 0] = -np.inf
    return eigenvalue


@kernel
def update(
    vector: Floats,
    seen: int,
    least_share: float,
    window: Floats,
    gram: Floats,
    iterates: Floats,
    small: Floats,
    basis: Floats,
    eigenvalues: Floats,
) -> int:
    """Add a frame to the `seen` before it and return the rank, or -1 if it is not finite.

    That many rows of `basis` then hold the leading eigenvectors of the window's correlation
    matrix, and `eigenvalues` their eigenvalues, largest first.
    """
    if not dot(vector, vector) < 1e12:  # Its square, and that one's, must also fit in float32.
        return -1
    slot, frames = seen % len(window), min(seen + 1, len(window))
    scale(vector, np.float32(1), window[slot, : vector.size])
    trace = np.float32(0)
    for other in range(frames):
        gram[slot, other] = gram[other, slot] = dot(window[slot], window[other])
        trace += gram[other, other]

    mixtures, images = iterates[0], iterates[1]
    _restart(mixtures, slot, frames)
    combine_rows(mixtures, gram[:frames], images)
    for _ in range(ITERATIONS):
        orthonormalise(images, np.float32(0.1 * LEAST_SHARE * trace))
        mixtures, images = images, mixtures
        combine_rows(mixtures, gram[:frames], images)
    _rayleigh_ritz(mixtures, images, small)

    mixtures, rank = iterates[0], 0
    for row in range(len(mixtures)):
        eigenvalue = _take_strongest(small, mixtures[row])
        if row < len(basis) and eigenvalue > max(least_share, LEAST_SHARE) * trace:
            eigenvalues[row] = eigenvalue / frames
            rank += 1
    combine_rows(mixtures[:rank], window[:frames], basis)
    return orthonormalise(basis[:rank], np.float32(0))
