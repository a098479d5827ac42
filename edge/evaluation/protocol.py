"""Decides which sets train, which are enrolled and which are matched against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge import limits
from edge.errors import DatasetError
from edge.evaluation.settings import LEARNT_METHODS, Settings
from edge.subspaces.basis import subspace_of
from kernels.lanes import Floats

Sets = list[Floats]  # One person's, each (frames, features).


class Person(NamedTuple):
    name: str
    takes: Sets


@dataclass(eq=False)
class Round:
    """Everyone tested is enrolled from one set, and their other sets are the inputs."""

    training: list[Sets]
    references: Sets
    inputs: Sets
    owners: NDArray[np.intp]  # The place in `references` of each input's person.
    settings: Settings

    @cached_property
    def reference_bases(self) -> list[Floats]:
        return self._bases(self.references)

    @cached_property
    def input_bases(self) -> list[Floats]:
        return self._bases(self.inputs)

    def _bases(self, sets: Sets) -> list[Floats]:
        dimensions, least_share = self.settings.dimensions, self.settings.least_share
        return [subspace_of(frames, dimensions, least_share).basis for frames in sets]


def least_frames(settings: Settings) -> int:
    """One for each set that a person needs."""
    return settings.sets or (4 if settings.split_sets else 2)


def sets_of(person: Person, settings: Settings) -> Sets:
    """A person's takes. If those are too few, or on request, their frames cut into equal runs."""
    count, frames = least_frames(settings), sum(len(take) for take in person.takes)
    if frames < count:
        raise DatasetError(f"{person.name} needs at least {count} frames, and has {frames}")
    if settings.sets is None and len(person.takes) >= count:
        return person.takes
    return np.array_split(np.concatenate(person.takes), count)


def least_training_people(settings: Settings) -> int:
    if "bagging" in settings.methods and settings.bag_size:
        return settings.bag_size
    return 2 if {*LEARNT_METHODS, "eigenface"} & {*settings.methods} else 0


def training_count(people: int, settings: Settings) -> int:
    """How many people are kept out of the trials to train. Refuses too few people."""
    least = least_training_people(settings)
    if settings.train_on == "enrolled":
        count, needed = 0, max(least, 2)
    else:
        count = settings.training_people or (max(people // 2, least) if least else 0)
        if count < least:
            raise DatasetError(f"bags of {least} need as many training people, not {count}")
        needed = (settings.training_people or least) + 2
    if people < needed:
        why = f" ({needed - 2} to train and 2 to test)" if count else ""
        raise DatasetError(f"at least {needed} people are needed{why}, and there are {people}")
    return count


def rounds_of(people: Sequence[Person], settings: Settings) -> list[Round]:
    """Enrol each set in turn, for as long as everyone has one."""
    apart = training_count(len(people), settings)
    everyone = [sets_of(person, settings) for person in people]
    training, tested = everyone[: apart or None], everyone[apart:]
    if settings.split_sets:
        training = [sets[: len(sets) // 2] for sets in training]
        tested = [sets[len(sets) // 2 :] for sets in tested]
    rounds, scores = [], 0
    for enrolled in range(min(len(sets) for sets in tested))[: settings.rounds]:
        references = [sets[enrolled] for sets in tested]
        owned = [
            (owner, piece)
            for owner, sets in enumerate(tested)
            for frames in sets[:enrolled] + sets[enrolled + 1 :]
            for piece in _pieces(frames, settings.input_frames)
        ]
        scores += len(owned) * len(tested)
        if scores > limits.MAX_TRIAL_SCORES:
            raise DatasetError(
                f"this makes over {limits.MAX_TRIAL_SCORES:,} comparisons a method; "
                "use fewer people, sets or --rounds"
            )
        if settings.train_on == "enrolled":
            training = [[frames] for frames in references]
        owners, inputs = np.array([owner for owner, _ in owned]), [piece for _, piece in owned]
        rounds.append(Round(training, references, inputs, owners, settings))
    return rounds


def _pieces(frames: Floats, length: int | None) -> Sets:
    return np.array_split(frames, max(round(len(frames) / length), 1)) if length else [frames]
