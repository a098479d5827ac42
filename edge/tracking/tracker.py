"""One camera's faces, from frame to frame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from edge.deciding.snapshot import Snapshot
from edge.finding.face import Face
from edge.finding.finder import overlaps
from edge.limits import MAX_FACES, TRACK_MEMORY_S
from edge.liveness.passive import Liveness
from edge.model import Model, View
from edge.picture import Picture
from edge.quality import PROMPTS, TO_RECOGNISE, Glance
from edge.results import Reason, Track
from edge.tracking.visit import Visit

SEARCH_EVERY_S = 0.4  # For newcomers, while everyone known is still followed.
SAME_SPOT = 0.7  # In face widths.


class Scene(NamedTuple):
    """One frame, the visits in view, and the gallery that they were judged against."""

    picture: Picture
    visits: list[Visit]
    snapshot: Snapshot

    def tracks(self, camera: str) -> list[Track]:
        return [visit.track(camera) for visit in self.visits]


class Tracker:
    def __init__(self, model: Model, track_ids: Iterator[int], liveness: Liveness | None) -> None:
        self._model, self._track_ids, self._liveness = model, track_ids, liveness
        self._in_view: list[Visit] = []
        self._recent: list[Visit] = []  # Including those in view.
        self._searched_s = self.captured_s = -math.inf

    def process(self, picture: Picture, captured_s: float, snapshot: Snapshot) -> Scene:
        # Time that runs backwards belongs to another clip.
        self._recent = [v for v in self._recent if 0 <= captured_s - v.seen_s < TRACK_MEMORY_S]
        self.captured_s = captured_s
        followed, newcomers = self._find(picture)
        self._in_view = []
        unplaced = [
            (face, Glance(picture, face), self._model.view(picture, face)) for face in newcomers
        ]
        for visit, face in followed:
            glance = Glance(picture, face)
            if visit.needs_look(glance, snapshot, captured_s):
                view, fault = self._model.view(picture, face), glance.fault(TO_RECOGNISE)
                if not visit.admits(view, fault is None, snapshot):
                    unplaced.append((face, glance, view))
                    continue
                visit.add(view, glance, fault, snapshot, captured_s)
            visit.see(picture, face, captured_s)
            self._in_view.append(visit)
        for face, glance, view in unplaced:
            fault = glance.fault(TO_RECOGNISE)
            visit = self._visit_for(face, view, fault is None, snapshot)
            visit.add(view, glance, fault, snapshot, captured_s)
            visit.see(picture, face, captured_s)
            self._in_view.append(visit)
        self._recent = sorted(self._recent, key=lambda visit: -visit.seen_s)[: 2 * MAX_FACES]
        return Scene(picture, sorted(self._in_view, key=lambda visit: visit.id), snapshot)

    def _find(self, picture: Picture) -> tuple[list[tuple[Visit, Face]], list[Face]]:
        """The faces that are still near where they were, and new ones."""
        finder, followed, faces = self._model.finder, [], list[Face]()
        for visit in self._in_view:
            face = finder.follow(picture, visit.face.placement) if visit in self._recent else None
            if face is not None and not overlaps(face.placement, faces):
                followed.append((visit, face))
                faces.append(face)
        all_followed = 0 < len(followed) == len(self._in_view)
        if all_followed and 0 <= self.captured_s - self._searched_s < SEARCH_EVERY_S:
            return followed, []
        self._searched_s = self.captured_s
        return followed, finder.search(picture, faces)

    def _visit_for(self, face: Face, view: View, usable: bool, snapshot: Snapshot) -> Visit:
        """The recent visit that a face carries on, or a new one."""
        fitting = [
            visit
            for visit in self._recent
            if visit not in self._in_view
            and (visit.link(view) >= self._model.alike or self._is_unseen_at(visit, face))
            and visit.admits(view, usable, snapshot)
        ]
        if fitting:
            return max(fitting, key=lambda visit: visit.link(view))
        evidence = self._liveness.new_evidence() if self._liveness else None
        self._recent.append(
            Visit(next(self._track_ids), self._model, face, self.captured_s, evidence)
        )
        return self._recent[-1]

    @staticmethod
    def _is_unseen_at(visit: Visit, face: Face) -> bool:
        """A face too poor to judge cannot be matched by looks, so its place has to do."""
        poor = visit.verdict.reason in PROMPTS and visit.verdict.reason != Reason.NEED_MORE_VIEWS
        return poor and visit.face.placement.distance(face.placement) < SAME_SPOT
