"""Cameras that look at the same people, and which of their visits are of one person."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.deciding.method import unit
from edge.model import Model
from edge.tracking.visit import Visit

TOGETHER_S = 0.5  # Between the cameras' latest frames.
CLEAR_LEAD = 0.1  # In cosine, over anyone else whom either camera sees.


class Rig:
    """Its cameras must take turns. Only views are pooled: liveness stays with each track."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._in_view: dict[str, Sequence[Visit]] = {}

    def show(self, camera: str, visits: Sequence[Visit]) -> None:
        self._in_view[camera] = [visit for visit in visits if visit.tries]

    def partners(self, camera: str, visit: Visit) -> list[Visit]:
        """The same person in other cameras. Each must be very like the mean of those before."""
        if len(self._in_view) == 1 or not _may_pool(visit):
            return []
        pool = [visit]
        for other in sorted(self._counterparts(camera, visit), key=lambda v: -_link(visit, v)):
            mean = unit(np.sum([each.signature for each in pool], axis=0))
            named = {each.verdict.person.id for each in (*pool, other) if each.verdict.person}
            if len(named) < 2 and other.signature @ mean >= self._model.pooled:
                pool.append(other)
        return pool[1:]

    def _counterparts(self, camera: str, visit: Visit) -> Iterator[Visit]:
        """In each other camera, the visit that is clearly closest to this one, and this to it."""
        for other_camera, others in self._in_view.items():
            if (
                other_camera != camera
                and (other := _clearly_closest(visit, others))
                and _clearly_closest(other, self._in_view[camera]) is visit
                and abs(other.seen_s - visit.seen_s) <= TOGETHER_S
                and _link(visit, other) >= self._model.unchanged
                and _may_pool(other)
            ):
                yield other


def _may_pool(visit: Visit) -> bool:
    return visit.view is not None and visit.live is not False


def _link(first: Visit, second: Visit) -> float:
    return float(first.signature @ second.signature)


def _clearly_closest(visit: Visit, others: Sequence[Visit]) -> Visit | None:
    ranked = sorted(others, key=lambda other: -_link(visit, other))
    if len(ranked) > 1 and _link(visit, ranked[0]) - _link(visit, ranked[1]) < CLEAR_LEAD:
        return None
    return ranked[0] if ranked else None
