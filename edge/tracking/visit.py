"""The evidence about one followed face, and the name that it has earned."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from edge.deciding.method import WINDOW, unit
from edge.deciding.snapshot import Snapshot, Verdict
from edge.finding.face import Face
from edge.gallery.records import Person
from edge.liveness.passive import Evidence
from edge.model import Model, View
from edge.picture import Picture
from edge.planning.hints import Hint
from edge.quality import TO_RECOGNISE, Glance
from edge.results import Reason, Track
from edge.subspaces.basis import subspace_of
from edge.tracking.motion import Path
from edge.tracking.sighting import Sighting

SAME_PICTURE = 0.97  # Thumbnails this alike hold no new view. Two people's reach 0.945.
LOOK_EVERY_S = 0.5  # One is taken this often anyway.
SMEARED_PICTURE = 0.88  # A jerk of the camera spoils a view, but leaves its thumbnail this alike.
DOUBT_S = 0.5  # Usable views that do not fit for this long are someone else's.


class Visit:
    """A face that may not be this visit's is held in doubt: it has the id, but nothing else."""

    def __init__(
        self, track_id: int, model: Model, face: Face, captured_s: float, liveness: Evidence | None
    ) -> None:
        self.id, self.face = track_id, face
        self.began_s = self.seen_s = captured_s
        self.path = Path(face.placement, captured_s)
        self.frames = self.tries = 0  # Tries are usable views.
        self.view: View | None = None  # The newest, unless it was too poor to use or in doubt.
        self.fault: Reason | None = None  # Of the newest look.
        self.hint: Hint | None = None  # The planner's.
        self.doubted = self.hidden = False  # Hidden is missing from the latest frame.
        self._model, self._liveness = model, liveness
        self._verdict = Verdict(None, 0.0, Reason.NEED_MORE_VIEWS)
        self._set, self._vectors = model.method.new_input(), deque[np.ndarray](maxlen=WINDOW)
        self.basis = self._set.basis  # Last judged, so with the views that a rig pooled.
        self.cameras = 1  # Whose views are in `basis`.
        self._unbroken = 0  # The latest views in the set that are surely of one person.
        self._total = np.zeros(model.method.constraints.shape[1], np.float32)  # Of signatures.
        self.signature = self._total.copy()  # The usable views' mean, at unit length.
        self._latest: Sighting | None = None  # That was taken in, usable or not.
        self._looked: Glance | None = None
        self._looked_s, self._misfit_since_s = -math.inf, math.inf
        self._looked_with: Snapshot | None = None
        self._judged: list[tuple[int, int]] | None = None  # Each pooled visit's id and tries.

    @property
    def verdict(self) -> Verdict:
        if self.doubted:
            return Verdict(None, 0.0, self.fault or Reason.NEED_MORE_VIEWS, self._verdict.nearest)
        return self._verdict

    @property
    def live(self) -> bool | None:
        return self._liveness.live if self._liveness and not self.doubted else None

    def track(self, camera: str) -> Track:
        (person, score, reason, _), live = self.verdict, self.live
        if live is False:  # A photo of someone is not that person.
            person, reason = None, Reason.SPOOF
        name, prompt = person.name if person else None, self.hint.prompt if self.hint else None
        box = self.face.box
        return Track(self.id, name, score, reason.value, box, self.frames, prompt, camera, live)

    def see(self, picture: Picture, face: Face, captured_s: float) -> None:
        self.face, self.seen_s, self.frames = face, captured_s, self.frames + 1
        self.path.see(face.placement, captured_s)
        if self._liveness and not self.doubted:
            self._liveness.add(picture, face, captured_s)

    def recalls(self, picture: Picture, glance: Glance, snapshot: Snapshot, now_s: float) -> bool:
        """Whether a face is plainly the one last looked at, so that a view would add nothing."""
        fresh = snapshot is self._looked_with and now_s - self._looked_s < LOOK_EVERY_S
        if not (fresh and self._looked):
            return False
        if self.fault and glance.fault(TO_RECOGNISE) is None:  # As when the light comes on.
            return False
        if glance.likeness(self._looked) >= SAME_PICTURE:
            return True
        settled = self._verdict.person or self.tries >= WINDOW
        if not (settled and self.view and self._model.repeats(picture, glance.face, self.view)):
            return False
        self._looked = glance
        return True

    def holder(self, snapshot: Snapshot) -> Person | None:
        """Whose name the visit has earned, in doubt or not, if they are still enrolled."""
        return self._verdict.person and snapshot.person(self._verdict.person.id)

    def link(self, view: View) -> float:
        """The cosine between a view and this visit's, as a whole or just now.

        The last view before a face was hidden is often half of what hid it, so it does not count.
        """
        if self._latest is None:
            return 1.0
        whole = float(view.signature @ self.signature)
        if self.hidden and self.tries:
            return whole
        return max(whole, float(view.signature @ self._latest.view.signature))

    def admits(self, view: View, snapshot: Snapshot) -> bool:
        """Whether the view is this person's. A name passes only to a view that bears it out."""
        link, person = self.link(view), self.holder(snapshot)
        if person is None:
            return link >= self._model.alike or not self.tries
        needed = (
            snapshot.alike_level if link >= self._model.unchanged else snapshot.supporting_level
        )
        return snapshot.level_with(person.id, view.vector) >= needed

    def tolerates(self, sighting: Sighting, captured_s: float) -> bool:
        """Whether a face in this visit's place, which it does not admit, may yet be its own."""
        if sighting.fault or (sighting.shaken and not self.hidden):
            return True
        similar = (
            not sighting.whole
            or self.link(sighting.view) >= self._model.alike
            or bool(
                self._latest and sighting.glance.likeness(self._latest.glance) >= SMEARED_PICTURE
            )
        )
        return similar and captured_s - self._misfit_since_s < DOUBT_S

    def doubt(self, sighting: Sighting, snapshot: Snapshot, captured_s: float) -> None:
        self._look(sighting, snapshot, captured_s)
        self.doubted, self.view = True, None
        if not (sighting.fault or sighting.shaken):
            self._misfit_since_s = min(self._misfit_since_s, captured_s)

    def add(self, sighting: Sighting, snapshot: Snapshot, captured_s: float) -> None:
        """Take in a view that `admits` has passed. `judge` must follow."""
        view = sighting.view
        if self.link(view) < self._model.unchanged:
            self._unbroken = 0
        self._look(sighting, snapshot, captured_s)
        self.doubted, self._misfit_since_s, self._latest = False, math.inf, sighting
        self.view = None if sighting.fault else view
        if sighting.fault:
            held = self.holder(snapshot)
            reason = Reason.MATCH if held else sighting.fault
            self._verdict = self._verdict._replace(person=held, reason=reason)
            return
        self._set.add(view.vector)
        self._vectors.append(view.vector)
        self._total += view.signature
        self.signature = unit(self._total)
        self.tries, self._unbroken = self.tries + 1, self._unbroken + 1

    def _look(self, sighting: Sighting, snapshot: Snapshot, captured_s: float) -> None:
        self._looked, self.fault = sighting.glance, sighting.fault
        self._looked_s, self._looked_with = captured_s, snapshot

    def judge(self, snapshot: Snapshot, partners: Sequence["Visit"] = ()) -> None:
        """Name the set, pooled with other cameras' visits of this person, if it has changed."""
        pooled = [self, *partners]
        state = [(visit.id, visit.tries) for visit in pooled]
        if self.view is None or state == self._judged:
            return
        self._judged, self.basis = state, self._pool(pooled) if partners else self._set.basis
        self.cameras = len(pooled)
        verdict = snapshot.judge(self.basis, sum(visit.tries for visit in pooled))
        held = self.holder(snapshot)
        if held and verdict.person not in (None, held):
            verdict = verdict._replace(person=None, reason=Reason.AMBIGUOUS)
        elif held and verdict.reason != Reason.AMBIGUOUS:
            verdict = Verdict(held, verdict.score, Reason.MATCH, held)
        elif verdict.person:
            # The smallest angle may come from someone else's views: ask this face's newest.
            one_person = self._unbroken >= self._set.frames and not partners
            needed = snapshot.alike_level if one_person else snapshot.supporting_level
            if snapshot.level_with(verdict.person.id, self.view.vector) < needed:
                verdict = verdict._replace(person=None, reason=Reason.NEED_MORE_VIEWS)
        self._verdict = verdict

    def _pool(self, visits: Sequence["Visit"]) -> np.ndarray:
        """One window's worth of views, as thresholds are set for, shared evenly among cameras."""
        each, method = max(WINDOW // len(visits), 1), self._model.method
        vectors = [vector for visit in visits for vector in list(visit._vectors)[-each:]]
        return subspace_of(vectors, method.input_dimensions, method.least_share).basis
