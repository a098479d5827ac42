"""Times the subspace kernels beside NumPy on one core: python -m benchmarks.subspaces"""

import itertools
import os
import time
from collections.abc import Callable

# Before NumPy loads: one thread, and OpenBLAS free to pick its best code for this processor.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np

from edge.subspaces.basis import subspace_of
from edge.subspaces.constraints import Cut, bagging
from edge.subspaces.input import InputSubspace
from edge.subspaces.matcher import Matcher

FEATURES, ROWS, DIMENSIONS, WINDOW = 210, 170, 7, 15
PEOPLE, CONSTRAINTS, VISITS, ROUNDS = 500, 10, 20, 10


def face_like_sets(rng: np.random.Generator, people: int, frames: int) -> np.ndarray:
    """Unit vectors: a face that all share, each person's own, and variations that fade in size."""
    fading = 0.7 / np.arange(1, FEATURES + 1) ** 0.7
    sets = rng.normal(size=FEATURES) + 0.6 * rng.normal(size=(people, 1, FEATURES))
    sets = sets + np.sqrt(FEATURES) * fading * rng.normal(size=(people, frames, FEATURES))
    return (sets / np.linalg.norm(sets, axis=2, keepdims=True)).astype(np.float32)


def time_calls(work: Callable, calls: int) -> list[float]:
    times_s = []
    for _ in range(calls):
        start_s = time.process_time()
        work()
        times_s.append(time.process_time() - start_s)
    return times_s


def compare(work: str, ours: Callable, theirs: Callable, calls: int, target: int) -> None:
    """Take turns, so that both sides meet the same load, and count only this process's time."""
    clock_s = np.median(time_calls(lambda: None, 1000))  # A tenth of an update, so take it off.
    times_s: dict[Callable, list[float]] = {ours: [], theirs: []}
    for side in [ours, theirs] * ROUNDS:
        side()
        times_s[side] += [each - clock_s for each in time_calls(side, calls)]
    (our_median, our_tail), (their_median, their_tail) = (
        np.percentile(times_s[side], [50, 99]) * 1e6 for side in (ours, theirs)
    )
    print(
        f"{work}: {our_median:.1f} us (99th percentile {our_tail:.1f}) against NumPy's "
        f"{their_median:.1f} ({their_tail:.1f}): {their_median / our_median:.1f}x, target {target}x"
    )


def multiple_cmsm(rng: np.random.Generator) -> None:
    sets = face_like_sets(rng, PEOPLE, 3 * WINDOW)
    references = [subspace_of(frames[WINDOW:], DIMENSIONS).basis for frames in sets]
    constraints = bagging(references, Cut(ROWS), CONSTRAINTS, 30, rng)
    matcher = Matcher(constraints, references)
    # Every second visitor is a stranger, for whom the bound rules out fewer people.
    visitors = np.concatenate([sets[: VISITS // 2], face_like_sets(rng, VISITS // 2, 3 * WINDOW)])
    visits = [
        subspace_of(frames[:WINDOW], DIMENSIONS).basis for frames in rng.permutation(visitors)
    ]

    def projected(basis: np.ndarray) -> np.ndarray:
        return np.linalg.qr(constraints @ basis.T)[0]

    gallery = np.concatenate([projected(basis).transpose(0, 2, 1) for basis in references], axis=1)

    def batched(basis: np.ndarray) -> tuple[int, float]:
        cross = (gallery @ projected(basis)).reshape(CONSTRAINTS, PEOPLE, DIMENSIONS, DIMENSIONS)
        scores = np.linalg.eigvalsh(cross @ cross.swapaxes(2, 3))[..., -1].mean(axis=0)
        return int(scores.argmax()), float(scores.max())

    for basis in visits:
        found, (winner, score) = matcher.best_two(basis), batched(basis)
        if found.best != winner or abs(found.score - score) > 1e-5:
            raise SystemExit(f"the two sides disagree: {found} against {winner}, {score}")
    turns = itertools.cycle(visits)
    for work, ours in ("best two", matcher.best_two), ("every score", matcher.scores):
        compare(
            f"Multiple CMSM, {work}",
            lambda ours=ours: ours(next(turns)),
            lambda: batched(next(turns)),
            VISITS // 2,
            target=8,
        )


def subspace_update(rng: np.random.Generator) -> None:
    (frames,) = face_like_sets(rng, 1, 200)
    subspace = InputSubspace(FEATURES, DIMENSIONS, window=WINDOW)
    vectors = itertools.cycle(frames)
    windows = itertools.cycle([frames[at : at + WINDOW].T for at in range(len(frames) - WINDOW)])
    compare(
        "Subspace update",
        lambda: subspace.add(next(vectors)),
        lambda: np.linalg.svd(next(windows), full_matrices=False),
        calls=200,
        target=10,
    )


if __name__ == "__main__":
    multiple_cmsm(np.random.default_rng(0))
    subspace_update(np.random.default_rng(0))
