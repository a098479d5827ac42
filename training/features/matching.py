"""A network's prior constraints, from the training photos."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from edge.deciding.method import Method
from edge.deciding.prior import method_from
from edge.deciding.sitter import Sitter
from training.data import sets

PRIOR_PHOTOS = 4000


def prior_method(sitter: Sitter, data: Path, seed: int) -> Method:
    rng = np.random.default_rng(seed)
    views = (
        sitter.views(sets.read_image(path), 1, rng)
        for path in tqdm(sets.scenes(data)[:PRIOR_PHOTOS], "prior", mininterval=10)
    )
    return method_from([basis for basis in views if basis is not None], rng)
