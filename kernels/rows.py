"""Products and Gram-Schmidt on the rows of contiguous float32 matrices.

The two matrix products keep a tile of 4 x 2 sums in registers. A tile that overhangs an edge
repeats the last row, which computes a result twice but needs no second loop.
"""

import numpy as np

from kernels.jit import kernel
from kernels.lanes import (
    LANES,
    Floats,
    factor,
    load,
    load_first,
    prefetch,
    splat,
    store,
    store_first,
    total,
)

_ORTHOGONAL = np.float32(1e-12)  # A squared cosine this small is not worth removing.


@kernel(forceinline=True)
def dot(left: Floats, right: Floats) -> np.float32:
    whole = left.size - left.size % LANES
    sums = splat(0)
    for at in range(0, whole, LANES):
        sums += load(left, at) * load(right, at)
    rest = left.size - whole
    if rest:
        sums += load_first(left, whole, rest) * load_first(right, whole, rest)
    return np.float32(total(sums))


@kernel(forceinline=True)
def _mix(first: Floats, keep: np.float32, second: Floats, add: np.float32, out: Floats) -> None:
    """out = keep * first + add * second"""
    whole = out.size - out.size % LANES
    for at in range(0, whole, LANES):
        store(out, at, keep * load(first, at) + add * load(second, at))
    rest = out.size - whole
    if rest:
        tail = keep * load_first(first, whole, rest) + add * load_first(second, whole, rest)
        store_first(out, whole, rest, tail)


@kernel(forceinline=True)
def scale(row: Floats, gain: np.float32, out: Floats) -> None:
    _mix(row, gain, row, np.float32(0), out)


@kernel
def dot_rows(left: Floats, right: Floats, out: Floats) -> None:
    """out[i, j] = left[i] . right[j]"""
    last_left, last_right, width = len(left) - 1, len(right) - 1, left.shape[1]
    whole, rest = width - width % LANES, width % LANES
    for p in range(0, len(right), 2):
        q = min(p + 1, last_right)
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last_left), min(a + 2, last_left), min(a + 3, last_left)
            ap = bp = cp = dp = aq = bq = cq = dq = splat(0)
            if rest:
                vp, vq = load_first(right, (p, whole), rest), load_first(right, (q, whole), rest)
                va, vb = load_first(left, (a, whole), rest), load_first(left, (b, whole), rest)
                vc, vd = load_first(left, (c, whole), rest), load_first(left, (d, whole), rest)
                ap, bp, cp, dp = va * vp, vb * vp, vc * vp, vd * vp
                aq, bq, cq, dq = va * vq, vb * vq, vc * vq, vd * vq
            for at in range(0, whole, LANES):
                vp, vq = load(right, (p, at)), load(right, (q, at))
                va, vb = load(left, (a, at)), load(left, (b, at))
                vc, vd = load(left, (c, at)), load(left, (d, at))
                ap, bp, cp, dp = ap + va * vp, bp + vb * vp, cp + vc * vp, dp + vd * vp
                aq, bq, cq, dq = aq + va * vq, bq + vb * vq, cq + vc * vq, dq + vd * vq
            out[a, p], out[b, p], out[c, p], out[d, p] = total(ap), total(bp), total(cp), total(dp)
            out[a, q], out[b, q], out[c, q], out[d, q] = total(aq), total(bq), total(cq), total(dq)


@kernel
def combine_rows(weights: Floats, rows: Floats, out: Floats) -> None:
    """out[i] = the sum over k of weights[i, k] * rows[k]. Rows are whole vectors long.

    It also fetches the memory that follows `rows`, where a gallery keeps its next matrix.
    """
    last, width, ahead = len(weights) - 1, rows.shape[1], 0
    for p in range(0, width, 2 * LANES):
        q = min(p + LANES, width - LANES)
        for a in range(0, len(weights), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            ap = bp = cp = dp = aq = bq = cq = dq = splat(0)
            for k in range(len(rows)):
                vp, vq = load(rows, (k, p)), load(rows, (k, q))
                prefetch(rows, (len(rows), ahead))
                ahead += LANES
                wa, wb = factor(weights[a, k]), factor(weights[b, k])
                wc, wd = factor(weights[c, k]), factor(weights[d, k])
                ap, bp, cp, dp = ap + wa * vp, bp + wb * vp, cp + wc * vp, dp + wd * vp
                aq, bq, cq, dq = aq + wa * vq, bq + wb * vq, cq + wc * vq, dq + wd * vq
            store(out, (a, p), ap)
            store(out, (a, q), aq)
            store(out, (b, p), bp)
            store(out, (b, q), bq)
            store(out, (c, p), cp)
            store(out, (c, q), cq)
            store(out, (d, p), dp)
            store(out, (d, q), dq)


@kernel
def orthonormalise(rows: Floats, least_length: np.float32) -> int:
    """Gram-Schmidt in place. Returns the rank; that many rows come first and the rest are zero.

    A row is dropped when what it adds to the earlier ones is no longer than `least_length`.
    """
    rank = 0
    for at in range(len(rows)):
        row = rows[at]
        energy = dot(row, row)
        if energy == 0:
            continue
        for _ in range(2):
            for earlier in range(rank):
                overlap = dot(row, rows[earlier])
                if overlap * overlap > _ORTHOGONAL * energy:
                    _mix(row, np.float32(1), rows[earlier], -overlap, row)
            before, energy = energy, dot(row, row)
            if 100 * energy > before:  # Only heavy cancellation calls for a second pass.
                break
        length = np.sqrt(energy)
        if length > least_length:
            scale(row, np.float32(1) / length, rows[rank])
            rank += 1
    rows[rank:] = 0
    return rank
