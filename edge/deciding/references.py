"""Each enrolled person's reference subspace, kept in step with the gallery."""

from contextlib import suppress

import numpy as np

from edge.enrolling.crops import view_of
from edge.errors import UnknownPersonError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Person
from edge.model import Model


class References:
    def __init__(self, model: Model, gallery: Gallery) -> None:
        self._model, self._gallery = model, gallery
        self._bases: dict[tuple[int, int], np.ndarray] = {}  # By person and number of takes.

    def current(self) -> tuple[list[Person], list[np.ndarray]]:
        """Works only on people who are new or changed, and only from crops if nothing is cached."""
        everyone, key = self._gallery.people(), self._model.cache_key
        changed = [person for person in everyone if (person.id, person.takes) not in self._bases]
        vectors = self._gallery.cached(key, [person.id for person in changed]) if changed else {}
        made = {}
        for person in changed:
            if person.id not in vectors:
                with suppress(UnknownPersonError):  # Removed by another process just now.
                    crops = self._gallery.crops(person.id)
                    made[person.id] = np.array(
                        [view_of(self._model, crop).vector for crop in crops]
                    )
        self._gallery.store_cache(key, made)
        vectors |= made
        for person in changed:
            if person.id in vectors:
                self._bases[person.id, person.takes] = self._model.method.reference(
                    vectors[person.id]
                )
        people = [person for person in everyone if (person.id, person.takes) in self._bases]
        self._bases = {(p.id, p.takes): self._bases[p.id, p.takes] for p in people}
        return people, list(self._bases.values())
