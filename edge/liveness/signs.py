"""Signs of life: what a face did between two looks that no sheet of paper can."""

from collections import deque
from typing import NamedTuple

from edge.finding.face import WIDTH, Face
from edge.liveness.solid import Pose
from edge.liveness.sway import Outline, Votes
from edge.liveness.yaw import Yaw
from edge.picture import Picture

# See docs/liveness.md for what synthetic sheets reach.
LEAST_SWAY_VOTES = 7
LEAST_TURN = 0.14

# In the template's pixels, of which one is about 2 mm.
LEAST_SWAY, AMPLE_SWAY = 1.0, 2.5
FROZEN = 0.2
LEAST_PLANE_VOTES = 10
INERT_LOOKS = 4  # In a row, frozen or moving as one plane, and all signs are void.
RECALLED_LOOKS = 30  # Sways count only while they outnumber moves as one plane in so many.

COMPARED_LOOKS = 8
SIGNS = 2  # One could come from the very moment at which a picture took a person's place.
SIGNS_WITHIN_S = 8.0
FRESH_S = 4.0


class Look(NamedTuple):
    captured_s: float
    face: Face
    pose: Pose
    outline: Outline

    @classmethod
    def of(cls, yaw: Yaw, picture: Picture, face: Face, captured_s: float) -> "Look":
        pose = Pose.of(yaw, picture, face)
        return cls(captured_s, face, pose, Outline(picture, face))

    def distance(self, other: "Look") -> float:
        return self.face.placement.distance(other.face.placement) * WIDTH


class Tally:
    """Signs that do not overlap in time. Each is dated by its start, when the life was there."""

    def __init__(self) -> None:
        self.looks = deque[Look](maxlen=COMPARED_LOOKS)  # From the end of the last sign.
        self._began_s = deque[float](maxlen=SIGNS)

    def add(self, look: Look, sign_since: Look | None) -> None:
        if sign_since is not None:
            self._began_s.append(sign_since.captured_s)
            self.looks.clear()
        self.looks.append(look)

    def forget_signs(self) -> None:
        self._began_s.clear()

    def is_enough(self, now_s: float) -> bool:
        return (
            len(self._began_s) == SIGNS
            and now_s - self._began_s[0] <= SIGNS_WITHIN_S
            and now_s - self._began_s[-1] <= FRESH_S
        )


class Signs:
    """Sways are weaker signs than turns, since a cut-out can sway too."""

    def __init__(self) -> None:
        self._turns, self._sways = Tally(), Tally()
        self._inert_looks = 0
        self._leanings = deque[int](maxlen=RECALLED_LOOKS)

    def turned(self, now_s: float) -> bool:
        return self._turns.is_enough(now_s)

    def swayed(self, now_s: float) -> bool:
        """A flexing sheet now and then seems to sway, but far more often moves as one."""
        return self._sways.is_enough(now_s) and sum(self._leanings) >= SIGNS

    def add(self, look: Look) -> None:
        turn_since = self._turn_since(look)
        sway_since, votes = self._sway_since(look)
        self._leanings.append(1 if sway_since else -(votes.for_plane >= LEAST_PLANE_VOTES))
        inert = turn_since is None and sway_since is None and self._is_inert(look, votes)
        self._inert_looks = self._inert_looks + 1 if inert else 0
        for tally, since in ((self._turns, turn_since), (self._sways, sway_since)):
            tally.add(look, since)
            if self._inert_looks >= INERT_LOOKS:
                tally.forget_signs()

    def _turn_since(self, look: Look) -> Look | None:
        for earlier in reversed(self._turns.looks):
            if look.pose.turn_since(earlier.pose) >= LEAST_TURN:
                return earlier
        return None

    def _sway_since(self, look: Look) -> tuple[Look | None, Votes]:
        """The latest look that is far enough away gives the freshest sign, so it is tried first."""
        looks = [e for e in reversed(self._sways.looks) if look.distance(e) >= LEAST_SWAY]
        if not looks:
            return None, Votes()
        apart = max(looks, key=lambda earlier: min(look.distance(earlier), AMPLE_SWAY))
        for earlier in [apart] if apart is looks[-1] else [apart, looks[-1]]:
            votes = look.outline.votes_since(earlier.outline)
            if votes.for_sway >= LEAST_SWAY_VOTES:
                return earlier, votes
            if votes.for_plane >= LEAST_PLANE_VOTES:
                break
        return None, votes

    def _is_inert(self, look: Look, votes: Votes) -> bool:
        if votes.for_plane >= LEAST_PLANE_VOTES:
            return True
        if not self._sways.looks or look.distance(last := self._sways.looks[-1]) > AMPLE_SWAY:
            return False
        return look.outline.moved_since(last.outline) < FROZEN
