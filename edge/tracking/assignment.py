"""Which visit each face of a frame carries on, by its looks and its place."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edge.deciding.snapshot import Snapshot, lone
from edge.model import Model
from edge.tracking.sighting import Sighting
from edge.tracking.visit import Visit

NEAR = 1.0  # In face widths from where a face is expected,
STRAYING = 1.5  # and this many more for each second that it was hidden.
# As cosines, beside the link by looks. Place only settles what looks leave open.
PLACE_WORTH, ADMISSION_WORTH = 0.2, 0.1
# A half-covered face may start a new visit. Its old one can claim it for so long, or for so many
# frames if it was then hidden.
STAND_IN_S, STAND_IN_FRAMES = 1.0, 5


class Pair(NamedTuple):
    worth: float
    visit: Visit
    sighting: Sighting
    admitted: bool
    stand_in: Visit | None = None  # A young visit that was this one all along, and now ends.


def assign(
    model: Model,
    visits: Sequence[Visit],
    sightings: Sequence[Sighting],
    snapshot: Snapshot,
    captured_s: float,
) -> Iterator[Pair]:
    """The best pairs first, each visit and sighting once, so that order decides nothing."""
    tried = (_pair(model, v, s, snapshot, captured_s) for v in visits for s in sightings)
    pairs = sorted(filter(None, tried), key=lambda pair: -pair.worth)
    while pairs:
        rivals = [pair for pair in pairs if pair.sighting is pairs[0].sighting]
        best = _healed(model, rivals, captured_s) or rivals[0]
        yield best
        taken = best.visit, best.stand_in
        pairs = [p for p in pairs if p.visit not in taken and p.sighting is not best.sighting]


def _healed(model: Model, rivals: Sequence[Pair], captured_s: float) -> Pair | None:
    """Among one sighting's pairs, a visit that is sure of it, with the one that took its place."""
    for old, young in itertools.permutations(rivals, 2):
        if (
            rivals[0].visit in (old.visit, young.visit)
            and old.admitted
            and not young.visit.hidden
            and old.visit.seen_s < young.visit.began_s
            and (
                captured_s - young.visit.began_s < STAND_IN_S
                or young.visit.frames <= STAND_IN_FRAMES
            )
            and old.visit.link(old.sighting.view) >= model.same
        ):
            return old._replace(stand_in=young.visit)
    return None


def _pair(
    model: Model, visit: Visit, sighting: Sighting, snapshot: Snapshot, captured_s: float
) -> Pair | None:
    places = visit.path.expected(captured_s), visit.path.standing
    distance, link = min(map(sighting.face.placement.distance, places)), visit.link(sighting.view)
    reachable = distance < NEAR + STRAYING * (captured_s - visit.seen_s)
    least_link = model.alike if reachable or visit.holder(snapshot) else model.akin
    if distance >= NEAR and link < least_link:
        return None
    worth = link + PLACE_WORTH * max(1 - distance / NEAR, 0)
    if visit.admits(sighting.view, snapshot):
        return Pair(worth + ADMISSION_WORTH, visit, sighting, True)
    if reachable and visit.tolerates(sighting, captured_s) and not is_enrolled(sighting, snapshot):
        return Pair(worth, visit, sighting, False)
    return None


def is_enrolled(sighting: Sighting, snapshot: Snapshot) -> bool:
    """Whether this one view scores enough for someone's name."""
    return not sighting.fault and bool(snapshot.someone_else(lone(sighting.view.vector), None))
