"""Each enrolled person's reference subspace, kept in step with the gallery."""

import logging
from contextlib import suppress

import numpy as np

from edge.enrolling.crops import view_of
from edge.errors import UnknownPersonError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Person
from edge.model import Model

_BATCH = 250  # People whose views are in memory together, and lost if the power fails meanwhile.
_FEW = 50  # Making features for more people takes long enough to need explaining.


class References:
    def __init__(self, model: Model, gallery: Gallery) -> None:
        self._model, self._gallery = model, gallery
        self._bases: dict[tuple[int, int], np.ndarray] = {}  # By person and number of takes.

    def current(self) -> tuple[list[Person], list[np.ndarray]]:
        """Works only on people who are new or changed, and only from crops if nothing is cached."""
        everyone = self._gallery.people()
        changed = [person for person in everyone if (person.id, person.takes) not in self._bases]
        for first in range(0, len(changed), _BATCH):
            batch = changed[first : first + _BATCH]
            vectors = self._vectors([person.id for person in batch])
            self._bases |= {
                (person.id, person.takes): self._model.method.reference(vectors[person.id])
                for person in batch
                if person.id in vectors
            }
        people = [person for person in everyone if (person.id, person.takes) in self._bases]
        self._bases = {(p.id, p.takes): self._bases[p.id, p.takes] for p in people}
        return people, list(self._bases.values())

    def _vectors(self, person_ids: list[int]) -> dict[int, np.ndarray]:
        cached, made = self._gallery.cached(self._model.cache_key, person_ids), {}
        if (missing := len(person_ids) - len(cached)) > _FEW:
            logging.getLogger(__name__).warning(
                "making this pack's features for %d people, which is done once", missing
            )
        for person_id in person_ids:
            if person_id not in cached:
                with suppress(UnknownPersonError):  # Removed by another process just now.
                    crops = self._gallery.crops(person_id)
                    made[person_id] = np.array([view_of(self._model, c).vector for c in crops])
        self._gallery.store_cache(self._model.cache_key, made)
        return cached | made
