"""The default pack's method: its prior constraints and its thresholds."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from edge.deciding.method import Method
from edge.subspaces.constraints import Cut, bagging
from training.data import sets
from training.features.people import Sitter

CONSTRAINTS, BAG = 4, 1500
PRIOR_PHOTOS = 4000
# A still subject's weak directions are mostly light and noise, which strangers share. So only
# directions with this share of a set's energy count.
LEAST_SHARE = 0.15
PRIOR_PEOPLE = 200


def prior_method(sitter: Sitter, data: Path, seed: int) -> Method:
    rng = np.random.default_rng(seed)
    views = (
        sitter.views(path, 1, rng)
        for path in tqdm(sets.scenes(data)[:PRIOR_PHOTOS], "prior", mininterval=10)
    )
    bases = [basis for basis in views if basis is not None]
    return Method(
        bagging(bases, Cut(weighted=True), CONSTRAINTS, BAG, rng),
        reference_dimensions=3,
        input_dimensions=2,
        least_share=LEAST_SHARE,
        prior_people=PRIOR_PEOPLE,
    )
