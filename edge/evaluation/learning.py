"""From the training people's sets to constraints, as the settings say."""

from collections.abc import Sequence

import numpy as np

from edge.evaluation.protocol import Sets
from edge.evaluation.settings import Settings
from edge.subspaces.basis import merged, subspace_of
from edge.subspaces.constraints import Cut, bagging, boosting, generalised_difference
from kernels.lanes import Floats

KEPT_SHARE = 170 / 210  # The second paper's.


def training_bases(people: Sequence[Sets], settings: Settings) -> list[Floats]:
    def basis(frames: Floats) -> Floats:
        return subspace_of(frames, settings.training_dimensions).basis

    if settings.merge_sets:
        return [merged([basis(frames) for frames in sets]) for sets in people]
    return [basis(np.concatenate(sets)) for sets in people]


def learn(method: str, bases: Sequence[Floats], settings: Settings) -> Floats:
    """The constraints of "cmsm", "bagging" or "boosting", from one subspace a person."""
    usual_rows = None if settings.weighted else round(KEPT_SHARE * bases[0].shape[1])
    cut = Cut(settings.constraint_dimensions or usual_rows, settings.weighted, settings.null_space)
    if method == "bagging":
        bag_size, rng = settings.bag_size or max(len(bases) // 3, 2), np.random.default_rng
        return bagging(bases, cut, settings.constraints, bag_size, rng(settings.seed))
    if method == "boosting":
        return boosting(
            bases, cut, settings.constraints, settings.boost_sigmas, settings.boost_from
        )
    return generalised_difference(bases, cut)
