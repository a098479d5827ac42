"""Eigenvalues of LANES small symmetric matrices at once, by Jacobi rotations."""

from kernels.jit import kernel
from kernels.lanes import Floats, any_less, load, splat, sqrt, store, where_less

MAX_SWEEPS = 16  # Convergence is quadratic: five sweeps are usual.
_NOISE = 1e-15  # Of the squared trace: all that float32 resolves.


@kernel
def diagonalise(matrices: Floats, tolerance: float) -> None:
    """Rotate positive semi-definite matrices until their eigenvalues lie on the diagonal.

    `matrices` is (n, n + extra, LANES), one matrix a lane, and only the upper triangle is used.
    Each row's extra vectors are rotated with it, so rows of a basis put there come out as the
    eigenvectors. An entry counts as zero below `tolerance` times the geometric mean of its two
    diagonal entries.
    """
    size, columns = matrices.shape[:2]
    trace = splat(0)
    for p in range(size):
        trace += load(matrices, (p, p))
    floor = _NOISE * trace * trace + 1e-30
    for _ in range(MAX_SWEEPS):
        settled = True
        # Pairs whose sums agree modulo the size share no row, so their square roots overlap.
        for turn in range(2 * size):
            pair_sum = turn // 2 + turn % 2 * size
            for p in range(max(pair_sum - size + 1, 0), (pair_sum + 1) // 2):
                q = pair_sum - p
                pp, qq, pq = load(matrices, (p, p)), load(matrices, (q, q)), load(matrices, (p, q))
                negligible = tolerance * tolerance * pp * qq + floor
                if not any_less(negligible, pq * pq):
                    continue
                settled = False
                gap = 0.5 * (qq - pp)
                radius = sqrt(gap * gap + pq * pq)
                run = where_less(gap, 0, gap - radius, gap + radius)
                run = where_less(negligible, pq * pq, run, 1)
                rise = where_less(negligible, pq * pq, pq, 0)
                inverse = 1 / sqrt(run * run + rise * rise)
                cosine, sine, tangent = run * inverse, rise * inverse, rise / run
                for k in range(columns):
                    at_p, at_q = (min(p, k), max(p, k)), (min(q, k), max(q, k))
                    old_p, old_q = load(matrices, at_p), load(matrices, at_q)
                    store(matrices, at_p, cosine * old_p - sine * old_q)
                    store(matrices, at_q, sine * old_p + cosine * old_q)
                store(matrices, (p, p), pp - tangent * pq)
                store(matrices, (q, q), qq + tangent * pq)
                store(matrices, (p, q), splat(0))
        if settled:
            return
