"""A few good crops of one track, in case it is given a name."""

import math
from dataclasses import replace

import numpy as np

from edge.enrolling.crops import crop_of, view_of
from edge.enrolling.enrol import COMPLAINTS, SAME_VIEW, VIEWS_A_TAKE
from edge.enrolling.subject import Candidate, RefusalError, subject_of
from edge.finding.face import Face
from edge.model import Model, View
from edge.picture import Picture
from edge.planning.hints import Hint
from edge.planning.plan import Plan
from edge.planning.planner import remedy
from edge.planning.pose import Pose, pose_of
from edge.quality import TO_ENROL, Glance
from edge.results import Reason
from edge.tracking.visit import Visit

WANTED_VIEWS = 5
NEW_VIEW = 0.85  # One that is less like all those kept is wanted too.
WANTED_EVERY_S, OTHERS_EVERY_S = 0.2, 1.0  # At most, since a crop costs as much as a look.


class Album:
    """A shallow copy stays as it is, and may go to another thread."""

    def __init__(self) -> None:
        self.seen_s = self._kept_s = -math.inf
        self._candidates: tuple[Candidate, ...] = ()
        self._offered: View | None = None
        self._newest: View | None = None  # Of those good enough to keep.
        self._fault: Reason | None = None
        self.doubted = self._is_spoof = False  # When last seen.
        self._plan = Plan()

    def __len__(self) -> int:
        return len(self._candidates)

    def see(self, picture: Picture, visit: Visit) -> None:
        view, face = visit.view, visit.face
        self.seen_s, self.doubted, self._is_spoof = visit.seen_s, visit.doubted, visit.live is False
        if view is not None and view is self._offered:
            return
        self._offered, self._fault = view, Glance(picture, face).fault(TO_ENROL)
        if self._fault or view is None:
            return
        self._newest = view
        likeness = max(
            (kept.view.signature @ view.signature for kept in self._candidates), default=0
        )
        is_wanted = len(self) < WANTED_VIEWS or likeness < NEW_VIEW
        pause_s = WANTED_EVERY_S if is_wanted else OTHERS_EVERY_S
        if likeness > SAME_VIEW or self.seen_s - self._kept_s < pause_s:
            return
        crop, self._kept_s = crop_of(picture, face), self.seen_s
        candidate = Candidate(visit.frames, face.placement.width, crop, view, None, False)
        self._candidates = (*_with_room(self._candidates), candidate)
        self._plan.see(pose_of(picture, face))

    def hint(self, picture: Picture, face: Face, pose: Pose) -> Hint | None:
        """What would add a view."""
        return (
            remedy(self._fault, picture, face)
            if self._fault
            else self._plan.hint(pose, 1, self.seen_s)
        )

    def subject(self, model: Model) -> list[Candidate]:
        """The candidates of the person last seen on the track. Raises RefusalError if in doubt."""
        if self._is_spoof:
            raise RefusalError(Reason.SPOOF, "the face is on a print or a screen")
        if self._newest is None:
            fault = self._fault or Reason.BLURRED
            raise RefusalError(fault, COMPLAINTS[fault])
        # The gallery's cache must hold what the crops give, which the frames' views only nearly do.
        candidates = [replace(each, view=view_of(model, each.crop)) for each in self._candidates]
        subject = subject_of(candidates, model, one_sitting=True)
        if all(self._newest.signature @ each.view.signature < model.same for each in subject):
            raise changed_person()
        return subject


def changed_person() -> RefusalError:
    return RefusalError(Reason.DIFFERENT_PERSON, "the track may have changed person")


def _with_room(candidates: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
    """A full album loses the older of its two most alike views."""
    if len(candidates) < VIEWS_A_TAKE:
        return candidates
    signatures = np.array([candidate.view.signature for candidate in candidates])
    older = int(np.triu(signatures @ signatures.T, 1).max(axis=1).argmax())
    return candidates[:older] + candidates[older + 1 :]
