"""Chooses Boosting's threshold by cross-validation among the training people alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.errors import DatasetError
from edge.evaluation.experiment import Experiment
from edge.evaluation.protocol import Person, rounds_of
from edge.evaluation.settings import Settings

SIGMAS_FROM_MEAN = (0, 0.5, 1, 1.5, 2, 2.5, 3.5, 5)
SPLITS = 12
LEAST_PEOPLE = 6


class Candidate(NamedTuple):
    settings: Settings
    equal_error: float  # The mean over the splits.


def candidates(
    people: Sequence[Person], settings: Settings, splits: int = SPLITS
) -> Iterator[Candidate]:
    """The paper's T read literally, then T at several heights above the mean.

    Each is scored on the same random splits of the training people: two thirds against a third.
    """
    training = rounds_of(people, settings)[0].training
    if len(training) < LEAST_PEOPLE:
        raise DatasetError(f"tuning needs {LEAST_PEOPLE} training people, not {len(training)}")
    inner = {
        "methods": ("boosting",),
        "t": settings.t[:1],
        "train_on": "others",
        "training_people": 2 * len(training) // 3,
        "sets": None,
        "split_sets": False,
    }
    rng = np.random.default_rng(settings.seed)
    orders = [rng.permutation(len(training)) for _ in range(splits)]
    shuffled = [[Person("a training person", training[at]) for at in order] for order in orders]
    above_mean = [replace(settings, boost_from="mean", boost_sigmas=s) for s in SIGMAS_FROM_MEAN]
    for reading in replace(settings, boost_from="zero", boost_sigmas=3.5), *above_mean:
        runs = [Experiment(each, replace(reading, **inner)) for each in shuffled]  # type: ignore[arg-type]
        errors = [next(run.results()).trials.curve().equal_error for run in runs]
        yield Candidate(reading, float(np.mean(errors)))
