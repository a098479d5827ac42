"""The method that a network's pack starts from, before anyone is enrolled."""

from collections.abc import Sequence

import numpy as np

from edge.deciding.method import Method
from edge.subspaces.constraints import Cut, bagging

CONSTRAINTS, BAG_SHARE, LARGEST_BAG = 4, 0.75, 1500
# A still subject's weak directions are mostly light and noise, which strangers share. So only
# directions with this share of a set's energy count.
LEAST_SHARE = 0.15
PRIOR_PEOPLE = 200


def method_from(bases: Sequence[np.ndarray], rng: np.random.Generator) -> Method:
    """From a basis for each of many people, none of whom may help to set the thresholds."""
    bag = min(LARGEST_BAG, round(BAG_SHARE * len(bases)))
    return Method(
        bagging(bases, Cut(weighted=True), CONSTRAINTS, bag, rng),
        reference_dimensions=3,
        input_dimensions=2,
        least_share=LEAST_SHARE,
        prior_people=PRIOR_PEOPLE,
    )
