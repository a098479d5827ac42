"""Cameras that look at the same people, and which of their visits are of one person."""

from collections.abc import Sequence

from edge.model import Model
from edge.tracking.visit import Visit

TOGETHER_S = 0.5  # Between the cameras' latest frames.
CLEAR_LEAD = 0.1  # In cosine, over anyone else whom either camera sees.


class Rig:
    """Its cameras must take turns. Only views are pooled: liveness stays with each track."""

    def __init__(self, model: Model) -> None:
        self._least_link = model.unchanged
        self._in_view: dict[str, Sequence[Visit]] = {}

    def show(self, camera: str, visits: Sequence[Visit]) -> None:
        self._in_view[camera] = [visit for visit in visits if visit.tries]

    def partners(self, camera: str, visit: Visit) -> list[Visit]:
        """The same person in other cameras. Every two that are pooled must be surely one."""
        if len(self._in_view) == 1 or not _may_pool(visit):
            return []
        partners: list[Visit] = []
        for other_camera, others in self._in_view.items():
            if other_camera != camera and (other := _clearly_closest(visit, others)):
                mutual = _clearly_closest(other, self._in_view[camera]) is visit
                together = abs(other.seen_s - visit.seen_s) <= TOGETHER_S
                same = all(self._is_same(other, each) for each in (visit, *partners))
                if mutual and together and same and _may_pool(other):
                    partners.append(other)
        return partners

    def _is_same(self, first: Visit, second: Visit) -> bool:
        named = {visit.verdict.person.id for visit in (first, second) if visit.verdict.person}
        return len(named) < 2 and _link(first, second) >= self._least_link


def _may_pool(visit: Visit) -> bool:
    return visit.view is not None and visit.live is not False


def _link(first: Visit, second: Visit) -> float:
    return float(first.signature @ second.signature)


def _clearly_closest(visit: Visit, others: Sequence[Visit]) -> Visit | None:
    ranked = sorted(others, key=lambda other: -_link(visit, other))
    if len(ranked) > 1 and _link(visit, ranked[0]) - _link(visit, ranked[1]) < CLEAR_LEAD:
        return None
    return ranked[0] if ranked else None
