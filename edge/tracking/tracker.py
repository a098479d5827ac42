"""One camera's faces, from frame to frame."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from edge.camera import Zone
from edge.deciding.snapshot import Snapshot
from edge.finding.face import Face
from edge.finding.finder import overlaps
from edge.limits import MAX_FACES, TRACK_MEMORY_S
from edge.liveness.passive import Liveness
from edge.model import Model
from edge.picture import Picture
from edge.quality import Glance
from edge.results import Track
from edge.spares import Spread
from edge.tracking.assignment import assign, is_enrolled
from edge.tracking.motion import Change, Sketch
from edge.tracking.rig import Rig
from edge.tracking.search import Following, Search
from edge.tracking.sighting import Sighting
from edge.tracking.visit import Visit

AWAITED_S = 1.0  # A hidden face is looked for where it should be, and after this only searched for.
SAME_PLACE = 0.15  # In face widths. The locator finds a face from further off than this.


class Scene(NamedTuple):
    """One frame, the visits in view, and the gallery that they were judged against."""

    picture: Picture
    visits: list[Visit]
    snapshot: Snapshot

    def tracks(self, camera: str) -> list[Track]:
        return [visit.track(camera) for visit in self.visits]


class Tools(NamedTuple):
    """What all cameras share."""

    model: Model
    liveness: Liveness | None
    track_ids: Iterator[int]
    spread: Spread


class _Followed(NamedTuple):
    visit: Visit
    face: Face
    glance: Glance
    unchanged: bool  # Since the visit's last look, so that it needs no other.

    def is_in_place(self, captured_s: float) -> bool:
        return self.visit.path.expected(captured_s).distance(self.face.placement) < SAME_PLACE


class Tracker:
    def __init__(self, camera: str, zone: Zone, rig: Rig, tools: Tools) -> None:
        self._camera, self._zone, self.rig = camera, zone, rig
        self._model, self._liveness, self._track_ids, self._spread = tools
        self._in_view: list[Visit] = []
        self._recent: list[Visit] = []  # Including those in view.
        self._sketch: Sketch | None = None
        self._search: Search  # Made anew for each run of frames.
        self._panning = False
        self._size, self._captured_s = (0, 0), -math.inf

    def process(self, picture: Picture, captured_s: float, snapshot: Snapshot) -> Scene:
        earlier = self._advance(picture, captured_s)
        sketch = self._sketch = Sketch(picture)
        if earlier is None:
            self._search = Search(self._model.finder, picture, self._in_zone)
        followed = self._follow_all(picture, snapshot, Change(earlier, sketch) if earlier else None)
        faces, state = [each.face for each in followed], self._state(followed)
        newcomers = self._search.newcomers(picture, sketch, captured_s, faces, state)
        seen = {each.visit: each.face for each in followed if each.unchanged}
        unseen: list[tuple[Face, Glance | None]] = [
            *((each.face, each.glance) for each in followed if not each.unchanged),
            *((face, None) for face in newcomers),
        ]
        if unseen:
            sight = partial(Sighting.of, self._model, picture, shaken=self._panning)
            sightings = self._spread(lambda each: sight(*each), unseen)
            self._place(list(sightings), seen, snapshot)
        list(self._spread(lambda visit: visit.see(picture, seen[visit], captured_s), seen))
        self._in_view = sorted(seen, key=lambda visit: visit.id)
        for visit in self._recent:
            visit.hidden = visit not in seen
        self.rig.show(self._camera, self._in_view)
        for visit in self._in_view:
            visit.judge(snapshot, self.rig.partners(self._camera, visit))
        self._recent = sorted(self._recent, key=lambda visit: -visit.seen_s)[: 2 * MAX_FACES]
        return Scene(picture, list(self._in_view), snapshot)

    def _advance(self, picture: Picture, captured_s: float) -> Sketch | None:
        """Forget who has left. Gives the last frame's sketch, if this frame carries on from it."""
        # Time that runs backwards belongs to another clip.
        self._recent = [v for v in self._recent if 0 <= captured_s - v.seen_s < TRACK_MEMORY_S]
        size = picture.width, picture.height
        in_step = size == self._size and 0 <= captured_s - self._captured_s < TRACK_MEMORY_S
        self._size, self._captured_s = size, captured_s
        return self._sketch if in_step else None

    def _follow_all(
        self, picture: Picture, snapshot: Snapshot, change: Change | None
    ) -> list[_Followed]:
        """The faces where visits are expected, each once. Whose they are is not settled yet."""
        now_s = self._captured_s
        awaited = [v for v in self._recent if not v.hidden or now_s - v.seen_s < AWAITED_S]
        follow = partial(self._follow, picture, snapshot)
        # The camera's move costs as much to measure as a face to follow, so only on suspicion.
        if self._panning or any(visit.hidden for visit in self._recent):
            self._pan(change)
            found = list(self._spread(follow, awaited))
        else:
            found = list(self._spread(follow, awaited))
            if not all(each and each.is_in_place(now_s) for each in found) and self._pan(change):
                found = list(self._spread(follow, awaited))
        kept: list[_Followed] = []
        for each in sorted(filter(None, found), key=lambda e: (not e.unchanged, -e.face.score)):
            if not overlaps(each.face.placement, [other.face for other in kept]):
                kept.append(each)
        return kept[:MAX_FACES]

    def _state(self, followed: list[_Followed]) -> Following:
        if not {each.visit for each in followed}.issuperset(self._in_view):
            return Following.LOST
        return Following.BUSY if 0 < len(self._recent) == len(followed) else Following.WAITING

    def _pan(self, change: Change | None) -> bool:
        """Move every visit with the camera, and say whether it moved."""
        shift = change.shift if change and self._recent else 0j
        for visit in self._recent:
            visit.path.pan(shift)
        self._panning = shift != 0
        return self._panning

    def _follow(self, picture: Picture, snapshot: Snapshot, visit: Visit) -> _Followed | None:
        in_view, path, now_s = not visit.hidden, visit.path, self._captured_s
        places = [path.expected(now_s), path.standing, *[visit.face.placement] * in_view]
        for number, place in enumerate(places):
            if any(place.distance(tried) < SAME_PLACE for tried in places[:number]):
                continue
            face = self._model.finder.follow(picture, place)
            if face and self._in_zone(face.placement.centre, 0):
                glance = Glance(picture, face)
                unchanged = in_view and visit.recalls(picture, glance, snapshot, now_s)
                return _Followed(visit, face, glance, unchanged)
        return None

    def _place(
        self, sightings: list[Sighting], seen: dict[Visit, Face], snapshot: Snapshot
    ) -> None:
        """Give each sighting to a visit that is not `seen` yet, or to a new one."""
        now_s, free = self._captured_s, [visit for visit in self._recent if visit not in seen]
        pairs = assign(self._model, free, sightings, snapshot, now_s)
        for _, visit, sighting, admitted, stand_in in pairs:
            if stand_in:
                self._recent.remove(stand_in)
            (visit.add if admitted else visit.doubt)(sighting, snapshot, now_s)
            seen[visit] = sighting.face
        for sighting in sightings:
            face = sighting.face
            if face not in seen.values() and (sighting.whole or is_enrolled(sighting, snapshot)):
                evidence = self._liveness.new_evidence() if self._liveness else None
                visit = Visit(next(self._track_ids), self._model, face, now_s, evidence)
                visit.add(sighting, snapshot, now_s)
                self._recent.append(visit)
                seen[visit] = face

    def _in_zone(self, point: complex, margin: float) -> bool:
        (left, top, right, bottom), (width, height) = self._zone, self._size
        return (
            left * width - margin <= point.real <= right * width + margin
            and top * height - margin <= point.imag <= bottom * height + margin
        )
