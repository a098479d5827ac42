"""The evidence about one followed face, and the name that it has earned."""

import math

import numpy as np

from edge.deciding.method import unit
from edge.deciding.snapshot import Snapshot, Verdict
from edge.finding.face import Face
from edge.liveness.passive import Evidence
from edge.model import Model, View
from edge.picture import Picture
from edge.quality import PROMPTS, Glance
from edge.results import Reason, Track

SAME_PICTURE = 0.97  # Thumbnails this alike hold no new view,
LOOK_EVERY_S = 0.5  # though one is taken this often anyway.


class Visit:
    def __init__(
        self, track_id: int, model: Model, face: Face, captured_s: float, liveness: Evidence | None
    ) -> None:
        self.id, self.face, self.seen_s = track_id, face, captured_s
        self.frames = 0
        self.verdict = Verdict(None, 0.0, Reason.NEED_MORE_VIEWS)
        self.view: View | None = None  # The newest, unless it was too poor to use.
        self._model, self._liveness = model, liveness
        self._set = model.method.new_input()
        self._tries = 0
        self._unbroken = 0  # The latest views in the set that are surely of one person.
        self._total = np.zeros(model.method.constraints.shape[1], np.float32)  # Of signatures.
        self._last: tuple[View, Glance] | None = None
        self._looked_s = -math.inf
        self._judged_by: Snapshot | None = None

    @property
    def live(self) -> bool | None:
        return self._liveness.live if self._liveness else None

    def see(self, picture: Picture, face: Face, captured_s: float) -> None:
        self.face, self.seen_s, self.frames = face, captured_s, self.frames + 1
        if self._liveness:
            self._liveness.add(picture, face, captured_s)

    def track(self, camera: str) -> Track:
        person, score, reason = self.verdict
        if self.live is False:  # A photo of someone is not that person.
            person, reason = None, Reason.SPOOF
        name, prompt = person.name if person else None, PROMPTS.get(reason)
        return Track(
            self.id,
            name,
            score,
            reason.value,
            self.face.box,
            self.frames,
            prompt,
            camera,
            self.live,
        )

    def needs_look(self, glance: Glance, snapshot: Snapshot, captured_s: float) -> bool:
        return (
            self._last is None
            or snapshot is not self._judged_by
            or captured_s - self._looked_s >= LOOK_EVERY_S
            or glance.likeness(self._last[1]) < SAME_PICTURE
        )

    def link(self, view: View) -> float:
        """The cosine between a view and this visit's, as a whole or just now."""
        if self._last is None:
            return 1.0
        latest = self._last[0].signature
        return float(max(view.signature @ latest, view.signature @ unit(self._total)))

    def admits(self, view: View, usable: bool, snapshot: Snapshot) -> bool:
        """Whether the view may be this person's. A name passes only to a view that bears it out."""
        link, person = self.link(view), self.verdict.person
        if person is None or snapshot.person(person.id) is None:
            return link >= self._model.alike or not (usable and self._tries)
        level = snapshot.level_with(person.id, view.vector)
        unchanged = link >= self._model.unchanged and (level >= snapshot.alike_level or not usable)
        return unchanged or level >= snapshot.supporting_level

    def add(
        self,
        view: View,
        glance: Glance,
        fault: Reason | None,
        snapshot: Snapshot,
        captured_s: float,
    ) -> None:
        """Take in a view that `admits` has passed."""
        if self.link(view) < self._model.unchanged:
            self._unbroken = 0
        self._last, self._looked_s, self._judged_by = (view, glance), captured_s, snapshot
        self.view = None if fault else view
        held = self.verdict.person and snapshot.person(self.verdict.person.id)
        if fault is not None:
            score = self.verdict.score
            self.verdict = (
                Verdict(held, score, Reason.MATCH) if held else Verdict(None, score, fault)
            )
            return
        self._set.add(view.vector)
        self._total += view.signature
        self._tries, self._unbroken = self._tries + 1, self._unbroken + 1
        verdict = snapshot.judge(self._set.basis, self._tries)
        if held and verdict.person not in (None, held):
            verdict = Verdict(None, verdict.score, Reason.AMBIGUOUS)
        elif held and verdict.reason != Reason.AMBIGUOUS:
            verdict = Verdict(held, verdict.score, Reason.MATCH)
        elif verdict.person and not self._is_about(view, verdict.person.id, snapshot):
            verdict = Verdict(None, verdict.score, Reason.NEED_MORE_VIEWS)
        self.verdict = verdict

    def _is_about(self, view: View, person_id: int, snapshot: Snapshot) -> bool:
        """The smallest angle may come from someone who stood here before: ask the newest view."""
        one_person = self._unbroken >= self._set.frames
        needed = snapshot.alike_level if one_person else snapshot.supporting_level
        return snapshot.level_with(person_id, view.vector) >= needed
