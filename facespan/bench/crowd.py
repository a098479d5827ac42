"""A large gallery in seconds, of people who are only random features."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.deciding.method import unit
from edge.enrolling.crops import crop_of
from edge.finding.face import TEMPLATE, Face
from edge.gallery.encoding import crop_to_bytes
from edge.gallery.gallery import Gallery
from edge.gallery.roster import Entry
from edge.gallery.sealing import new_key
from edge.model import Model
from edge.picture import Picture

VIEWS = 16  # A full take.
_BATCH = 1000


def add_crowd(home: Path, model: Model, count: int) -> None:
    """Their crops are blank, so they cost less disk than real people, and as much of the rest."""
    rng, method = np.random.default_rng(0), model.method
    blank = crop_of(Picture(np.zeros((2, 2), np.uint8)), Face(TEMPLATE[[0, 1, 2, 3, 4, 2, 2]], 1.0))
    crops = [crop_to_bytes(blank, take=1)] * VIEWS

    def views(person_id: int) -> Iterator[np.ndarray]:
        """People have from one look to as many as a reference can hold."""
        shape = 1 + person_id % method.reference_dimensions, method.constraints.shape[2]
        looks = rng.standard_normal(shape, np.float32)
        return (unit(looks[view % len(looks)]) for view in range(VIEWS))

    with Gallery(home) as gallery:
        roster = gallery.roster()
        ids = range(roster.last_person_id + 1, roster.last_person_id + 1 + count)
        people = ((Entry(who, f"Crowd {who}", new_key(), takes=1), crops) for who in ids)
        grown = replace(roster, last_person_id=roster.last_person_id + count)
        gallery.fill(grown, people, [], roster.entries.values())
        for first in range(0, count, _BATCH):
            batch = {who: np.array(list(views(who))) for who in ids[first : first + _BATCH]}
            gallery.store_cache(model.cache_key, batch)
