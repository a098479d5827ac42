"""The conventional methods that the papers compare with, which use no input subspace.

Each returns (inputs, people) scores from 0 to 1. A distance d between unit vectors scores 1 - d/2.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from edge.evaluation.protocol import Round, Sets
from edge.evaluation.settings import Settings
from edge.subspaces.basis import subspace_of
from edge.subspaces.matcher import Matcher
from kernels.lanes import Floats

BATCH = 64  # Frames at a time, so that two long videos need no table of all their pairs.


def nearest_neighbour(trial: Round, _: Settings) -> Floats:
    """By the closest pair of an input frame and a reference frame."""
    frames = np.concatenate(trial.references)
    starts = np.cumsum([0] + [len(each) for each in trial.references[:-1]])

    def closest(inputs: Floats) -> Floats:
        batches = (inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH))
        by_frame = reduce(np.maximum, (_closeness(each, frames).max(axis=0) for each in batches))
        return np.asarray(np.maximum.reduceat(by_frame, starts))

    return np.array([closest(inputs) for inputs in trial.inputs])


def subspace_method(trial: Round, settings: Settings) -> Floats:
    """The second paper's: by the mean of each input frame's angle to the reference subspace."""
    matcher = _references(trial, settings)
    cosines = (np.sqrt([matcher.scores(frame[None]) for frame in each]) for each in trial.inputs)
    return np.array([np.cos(np.arccos(each).mean(axis=0)) ** 2 for each in cosines])


def subspace_method_of_mean(trial: Round, settings: Settings) -> Floats:
    """The first paper's: by the angle of the input's mean frame."""
    matcher = _references(trial, settings)
    directions = [subspace_of(mean[None], 1).basis for mean in _means(trial.inputs)]
    return np.array([matcher.scores(direction) for direction in directions])


def eigenface(trial: Round, settings: Settings) -> Floats:
    """By the distance between mean frames, along the training frames' principal components."""
    frames = np.concatenate([each for sets in trial.training for each in sets])
    axes = subspace_of(frames - frames.mean(axis=0), settings.eigenfaces).basis.T
    return _closeness(_means(trial.inputs) @ axes, _means(trial.references) @ axes)


BASELINES: dict[str, Callable[[Round, Settings], Floats]] = {
    "nn": nearest_neighbour,
    "sm": subspace_method,
    "sm-mean": subspace_method_of_mean,
    "eigenface": eigenface,
}


def _references(trial: Round, settings: Settings) -> Matcher:
    return Matcher(None, [subspace_of(e, settings.sm_dimensions).basis for e in trial.references])


def _means(sets: Sets) -> Floats:
    return np.array([frames.mean(axis=0) for frames in sets])


def _closeness(first: Floats, second: Floats) -> Floats:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(1 - np.sqrt(squares.clip(0, 4)) / 2, np.float32)
