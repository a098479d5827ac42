"""Measures a method on strangers, by enrolling some people and sending the others to visit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.deciding.calibration import Calibration, Tail
from edge.deciding.method import Method

SIZES = (1, 20, 100, 200, 1000)
COMPARISONS_A_PAIR = 1.5  # Galleries are drawn until each pair has met this often, on average.
MOST_COMPARISONS = 8_000_000


class Subject(NamedTuple):
    """One person's unit vectors: (views, features) to enrol, and the same for one visit."""

    enrolled: np.ndarray
    visit: np.ndarray


class Trial(NamedTuple):
    reference: np.ndarray
    tries: list[np.ndarray]  # The input subspace as the visit goes on.


Population = Sequence[Sequence[Subject]]  # Strangers meet only those of their own group.


def trial_of(method: Method, subject: Subject) -> Trial:
    views, tries = method.new_input(), []
    for number, vector in enumerate(subject.visit, 1):
        views.add(vector)
        if number & (number - 1) == 0 or number == len(subject.visit):  # Between, little changes.
            tries.append(views.basis)
    return Trial(method.reference(subject.enrolled), tries)


def best_tries(
    method: Method, constraints: np.ndarray, enrolled: Sequence[Trial], visitors: Sequence[Trial]
) -> np.ndarray:
    """(visitors, enrolled): each visit's highest score with each person."""
    matcher = method.matcher(constraints, [trial.reference for trial in enrolled])
    return np.array(
        [np.max([matcher.scores(basis) for basis in v.tries], axis=0) for v in visitors]
    )


def _stranger_scores(
    method: Method, group: list[Trial], size: int, rng: np.random.Generator
) -> np.ndarray:
    if size == 1 or not method.prior_people:  # Nothing is relearnt, so one gallery serves.
        return best_tries(method, method.constraints, group, group)[~np.eye(len(group), dtype=bool)]
    size = min(size, len(group) * 3 // 4)
    wanted = min(COMPARISONS_A_PAIR * len(group) ** 2 / 2, MOST_COMPARISONS)
    scores = []
    for _ in range(int(np.ceil(wanted / (size * (len(group) - size))))):
        shuffled = [group[at] for at in rng.permutation(len(group))]
        constraints = method.relearnt([trial.reference for trial in shuffled[:size]])
        scores.append(best_tries(method, constraints, shuffled[:size], shuffled[size:]).ravel())
    return np.concatenate(scores)


def _pairs(population: Population) -> int:
    return sum(len(group) * (len(group) - 1) // 2 for group in population)


def calibrate(method: Method, populations: Sequence[Population], seed: int = 0) -> Calibration:
    """The first population should be the most alike, as it also sets what counts as one person."""
    rng, sizes = np.random.default_rng(seed), SIZES if method.prior_people else SIZES[:1]
    visits: list[list[Tail]] = [[] for _ in sizes]
    for population in populations:
        groups = [[trial_of(method, subject) for subject in group] for group in population]
        for tails, size in zip(visits, sizes, strict=True):
            scores = [_stranger_scores(method, group, size, rng) for group in groups]
            tails.append(Tail.fit(np.concatenate(scores), _pairs(population)))
    squares = []
    for group in populations[0]:
        signatures = np.array([method.signature(subject.visit[0]) for subject in group])
        squares.append((signatures @ signatures.T)[np.triu_indices(len(group), 1)] ** 2)
    return Calibration(sizes, visits, Tail.fit(np.concatenate(squares)))
