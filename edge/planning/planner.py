"""Says what would help most to name a face."""

from weakref import WeakKeyDictionary

import numpy as np

from edge.deciding.calibration import stretched
from edge.deciding.snapshot import Snapshot, Verdict
from edge.finding.face import Face
from edge.model import View
from edge.picture import Picture
from edge.planning.enrolled import EnrolledPoses
from edge.planning.hints import REMEDIES, Hint
from edge.planning.plan import Guess, Plan
from edge.planning.pose import pose_of
from edge.results import Reason
from edge.tracking.tracker import Scene
from edge.tracking.visit import Visit


class Planner:
    """Without `enrolled`, as at a door, its hints depend on nothing in the gallery.

    Threads may share it, but not one visit.
    """

    def __init__(self, enrolled: EnrolledPoses | None = None, *, nods: bool = True) -> None:
        self._enrolled, self._nods = enrolled, nods
        self._plans = WeakKeyDictionary[Visit, tuple[Plan, View, Hint | None]]()

    def hint(self, scene: Scene, visit: Visit) -> Hint | None:
        """A named face costs nothing, and any other only when it has a new view."""
        if visit.verdict.person:
            return None
        if visit.fault:
            return remedy(visit.fault, scene.picture, visit.face)
        if visit.view is None or (self._enrolled and not scene.snapshot.people):
            return None
        plan, view, hint = self._plans.get(visit) or (Plan(nods=self._nods), None, None)
        if view is not visit.view:
            pose = pose_of(scene.picture, visit.face)
            plan.see(pose)
            guess = self._guess(scene.snapshot, visit.verdict)
            hint = plan.hint(pose, len(visit.basis), visit.seen_s, guess)
            self._plans[visit] = plan, visit.view, hint
        return hint

    def _guess(self, snapshot: Snapshot, verdict: Verdict) -> Guess | None:
        """The nearest person, trusted in full from the level at which one view bears out a name."""
        if self._enrolled is None or verdict.nearest is None:
            return None
        alike, supporting = snapshot.alike_level, snapshot.supporting_level
        trust = float(
            np.interp(stretched(verdict.score), (2 * alike - supporting, supporting), (0, 1))
        )
        poses = self._enrolled.of(verdict.nearest) if trust else None
        return None if poses is None else Guess(poses, trust)


def remedy(fault: Reason, picture: Picture, face: Face) -> Hint:
    if fault is Reason.CUT_OFF:
        left, _, width, _ = face.box
        if (left < 0) != (left + width > picture.width):
            return Hint.MOVE_LEFT if left < 0 else Hint.MOVE_RIGHT
    return REMEDIES[fault]
