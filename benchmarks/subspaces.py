"""Times the subspace kernels beside NumPy on one core: python -m benchmarks.subspaces"""

import benchmarks.one_core  # noqa: F401

# isort: split
import itertools
from collections.abc import Iterator

import numpy as np

from benchmarks.table import Row, in_turns, print_table
from edge.subspaces.basis import subspace_of
from edge.subspaces.constraints import Cut, bagging
from edge.subspaces.input import InputSubspace
from edge.subspaces.matcher import Matcher

FEATURES, ROWS, DIMENSIONS, WINDOW = 210, 170, 7, 15
PEOPLE, CONSTRAINTS, VISITS = 500, 10, 20


def face_like_sets(rng: np.random.Generator, people: int, frames: int) -> np.ndarray:
    """Unit vectors: a face that all share, each person's own, and variations that fade in size."""
    fading = 0.7 / np.arange(1, FEATURES + 1) ** 0.7
    sets = rng.normal(size=FEATURES) + 0.6 * rng.normal(size=(people, 1, FEATURES))
    sets = sets + np.sqrt(FEATURES) * fading * rng.normal(size=(people, frames, FEATURES))
    return (sets / np.linalg.norm(sets, axis=2, keepdims=True)).astype(np.float32)


def multiple_cmsm(rng: np.random.Generator) -> Iterator[Row]:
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
    sides = [lambda f=f: f(next(turns)) for f in (matcher.best_two, matcher.scores, batched)]
    best_two, every_score, theirs = in_turns(*sides, calls=VISITS - 1)  # And one to warm up.
    sizes = f"{PEOPLE} people, {CONSTRAINTS} constraints, {DIMENSIONS} dimensions in {ROWS}"
    work = f"Multiple CMSM: {sizes}"
    yield Row(work, "Batched NumPy, with the same winner and score", best_two, theirs, 8)
    yield Row("The same, with everyone's score", "The same", every_score, theirs)


def subspace_update(rng: np.random.Generator) -> Row:
    (frames,) = face_like_sets(rng, 1, 200)
    subspace = InputSubspace(FEATURES, DIMENSIONS, window=WINDOW)
    vectors = itertools.cycle(frames)
    windows = itertools.cycle([frames[at : at + WINDOW].T for at in range(len(frames) - WINDOW)])
    ours, theirs = in_turns(
        lambda: subspace.add(next(vectors)),
        lambda: np.linalg.svd(next(windows), full_matrices=False),
        calls=200,
    )
    work = f"Subspace update for one frame, {WINDOW} frames of {FEATURES}"
    return Row(work, "NumPy's SVD of the window", ours, theirs, 10)


def rows() -> Iterator[Row]:
    yield from multiple_cmsm(np.random.default_rng(0))
    yield subspace_update(np.random.default_rng(0))


if __name__ == "__main__":
    print_table(rows())
