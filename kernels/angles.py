"""Canonical angles between one input subspace and everyone in a pre-projected gallery.

The squared cosines are the eigenvalues of X = G G', where G holds the products of the two bases
(Fukui and Yamaguchi, equation 2), and S[t] is the mean of the t largest. When either subspace has
fewer than t dimensions, only the smallest angle can be trusted, and S[1] stands in.

Each lane of a vector is one person. `gallery` is (blocks, M, rows, rank * LANES): entry
[b, m, f, j * LANES + lane] is feature f of direction j of person b * LANES + lane under
constraint m, with zeros for the directions that a person lacks. `ranks` is (blocks * LANES,).
`inputs` is (M, n, rows), from `kernels.projection`. `cross` is scratch, (n, rank * LANES).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernels.jacobi import diagonalise
from kernels.jit import kernel
from kernels.lanes import LANES, Floats, load, splat, sqrt, store, where_less
from kernels.rows import combine_rows

_TOLERANCE = 3e-5  # The worst error of a score, met only where two angles are nearly equal.
_ROUNDING = 1.0001  # Keeps a bound above the score that it bounds.


@kernel
def _form_matrices(inputs: Floats, block: Floats, cross: Floats, matrices: Floats) -> None:
    """Write X for one block of people under each constraint: (M, n, n, LANES)."""
    for m in range(len(inputs)):
        combine_rows(inputs[m], block[m], cross)
        for p in range(len(cross)):
            for q in range(p + 1):
                entry = splat(0)
                for at in range(0, cross.shape[1], LANES):
                    entry += load(cross, (p, at)) * load(cross, (q, at))
                store(matrices, (m, p, q), entry)
                store(matrices, (m, q, p), entry)


@kernel
def _similarity(matrices: Floats, alphas: Floats, t: int, ranks: Any) -> Any:
    """The sum over the constraints of alpha * S[t], for each lane. Overwrites the matrices."""
    size = matrices.shape[1]
    t = t if t <= size else 1
    combined = splat(0)
    for m in range(len(matrices)):
        matrix = matrices[m]
        diagonalise(matrix, _TOLERANCE)
        leading = splat(0)
        for p in range(t):
            largest = load(matrix, (p, p))
            for q in range(p + 1, size):
                other = load(matrix, (q, q))
                store(matrix, (q, q), where_less(largest, other, largest, other))
                largest = where_less(largest, other, other, largest)
            store(matrix, (p, p), largest)
            leading += largest
        score = where_less(ranks, t, load(matrix, (0, 0)), leading / t)
        combined += alphas[m] * where_less(score, 1, score, 1)
    return where_less(combined, 1, combined, 1)


@kernel
def _upper_bound(matrices: Floats, alphas: Floats, t: int, ranks: Any) -> Any:
    """The Frobenius norm of X is the length of its eigenvalues, so S[t] <= norm / sqrt(t)."""
    size = matrices.shape[1]
    combined = splat(0)
    for m in range(len(matrices)):
        squares = splat(0)
        for p in range(size):
            row = splat(0)
            for q in range(size):
                row += load(matrices, (m, p, q)) * load(matrices, (m, p, q))
            squares += row
        combined += alphas[m] * sqrt(squares)
    t = t if t <= size else 1
    return _ROUNDING * where_less(ranks, t, combined, combined / np.sqrt(t))


@kernel
def score_all(
    inputs: Floats,
    gallery: Floats,
    ranks: Floats,
    alphas: Floats,
    t: int,
    cross: Floats,
    matrices: Floats,
    scores: Floats,
) -> None:
    """Write everyone's similarity to `scores`. `matrices` is scratch, (M, n, n, LANES)."""
    for block in range(len(gallery)):
        _form_matrices(inputs, gallery[block], cross, matrices)
        store(scores, block * LANES, _similarity(matrices, alphas, t, load(ranks, block * LANES)))


@kernel
def _score_chosen(
    chosen: NDArray[np.int64],
    ranks: Floats,
    alphas: Floats,
    t: int,
    matrices: Floats,
    scores: Floats,
) -> None:
    """Gather up to LANES people into the spare last block, and score them there."""
    spare, spare_at = matrices[-1], scores.size - LANES
    for lane in range(LANES):
        person = chosen[min(lane, chosen.size - 1)]
        source, source_lane = matrices[person // LANES], person % LANES
        scores[spare_at + lane] = ranks[person]
        for m in range(len(spare)):
            for p in range(spare.shape[1]):
                for q in range(p, spare.shape[1]):
                    spare[m, p, q, lane] = source[m, p, q, source_lane]
    store(scores, spare_at, _similarity(spare, alphas, t, load(scores, spare_at)))
    for lane in range(chosen.size):
        scores[chosen[lane]] = scores[spare_at + lane]


@kernel
def best_two(
    inputs: Floats,
    gallery: Floats,
    ranks: Floats,
    alphas: Floats,
    t: int,
    people: int,
    cross: Floats,
    matrices: Floats,
    scores: Floats,
    chosen: NDArray[np.int64],
) -> tuple[int, float, int, float]:
    """The best person and score, then the runner-up and score; -1 and 0 for nobody.

    Both are exact, but eigenvalues are found only for people whose bound could beat the runner-up.
    Scratch: `matrices` (blocks + 1, M, n, n, LANES), `scores` ((blocks + 1) * LANES,) and
    `chosen` (LANES,).
    """
    for block in range(len(gallery)):
        _form_matrices(inputs, gallery[block], cross, matrices[block])
        bound = _upper_bound(matrices[block], alphas, t, load(ranks, block * LANES))
        store(scores, block * LANES, bound)

    # Each lane's highest bound goes first, which sets a high bar for the rest.
    count = min(people, LANES)
    for lane in range(count):
        chosen[lane] = lane
        for person in range(lane, people, LANES):
            if scores[person] > scores[chosen[lane]]:
                chosen[lane] = person

    best, best_score, second, second_score = -1, -1.0, -1, -1.0
    waiting = 0
    while count:
        _score_chosen(chosen[:count], ranks, alphas, t, matrices, scores)
        for person in chosen[:count]:
            score, scores[person] = scores[person], -np.inf
            if score > best_score:
                best, best_score, second, second_score = person, score, best, best_score
            elif score > second_score:
                second, second_score = person, score
        count = 0
        while waiting < people and count < LANES:
            if scores[waiting] > second_score:
                chosen[count] = waiting
                count += 1
            waiting += 1
    return best, max(best_score, 0.0), second, max(second_score, 0.0)
