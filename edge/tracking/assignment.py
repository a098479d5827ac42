"""Which visit each face of a frame carries on, by its looks and its place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edge.deciding.snapshot import Snapshot, lone
from edge.model import Model
from edge.tracking.sighting import Sighting
from edge.tracking.visit import Visit

NEAR = 1.0  # In face widths from where a face is expected.
# As cosines, beside the link by looks. Place only settles what looks leave open.
PLACE_WORTH, ADMISSION_WORTH = 0.2, 0.1


class Pair(NamedTuple):
    worth: float
    visit: Visit
    sighting: Sighting
    admitted: bool


def assign(
    model: Model,
    visits: Sequence[Visit],
    sightings: Sequence[Sighting],
    snapshot: Snapshot,
    captured_s: float,
) -> Iterator[Pair]:
    """The best pairs first, each visit and sighting once, so that order decides nothing."""
    candidates = []
    for visit in visits:
        places = visit.path.expected(captured_s), visit.path.standing
        for number, sighting in enumerate(sightings):
            distance = min(sighting.face.placement.distance(place) for place in places)
            link, near = visit.link(sighting.view), distance < NEAR
            if not near and link < (model.alike if visit.holder(snapshot) else model.akin):
                continue
            admitted = visit.admits(sighting.view, snapshot)
            if admitted or (
                near
                and visit.tolerates(sighting, captured_s)
                and not is_enrolled(sighting, snapshot)
            ):
                worth = (
                    link + PLACE_WORTH * max(1 - distance / NEAR, 0) + ADMISSION_WORTH * admitted
                )
                candidates.append((Pair(worth, visit, sighting, admitted), number))
    taken_visits, taken_numbers = set(), set()
    for pair, number in sorted(candidates, key=lambda candidate: -candidate[0].worth):
        if pair.visit not in taken_visits and number not in taken_numbers:
            taken_visits.add(pair.visit)
            taken_numbers.add(number)
            yield pair


def is_enrolled(sighting: Sighting, snapshot: Snapshot) -> bool:
    """Whether this one view scores enough for someone's name."""
    return not sighting.fault and bool(snapshot.someone_else(lone(sighting.view.vector), None))
