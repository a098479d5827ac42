"""Signs of life: what a face did between two looks that no sheet of paper can."""

from collections import deque
from typing import NamedTuple

from edge.finding.face import WIDTH, Face
from edge.liveness.eyes import Eyes
from edge.liveness.solid import SOLID_TURN, Pose
from edge.liveness.sway import Scene, Votes
from edge.liveness.yaw import Yaw
from edge.picture import Picture

# See docs/liveness.md for what synthetic sheets reach.
LEAST_SWAY_VOTES = 10
LEAST_EYE_CHANGE = 2.6

# In the template's pixels, of which one is about 2 mm.
LEAST_SWAY, AMPLE_SWAY = 1.0, 2.5
FROZEN = 0.1
CARRIED_VOTES = 10
INERT_LOOKS = 4  # In a row, frozen or moving as one plane, and all signs are void.

COMPARED_LOOKS = 8
SIGNS = 2  # One could come from the very moment at which a picture took a person's place.
SIGNS_WITHIN_S = 6.0
FRESH_S = 3.0


class Look(NamedTuple):
    captured_s: float
    face: Face
    pose: Pose
    scene: Scene
    eyes: Eyes

    @classmethod
    def of(cls, yaw: Yaw, picture: Picture, face: Face, captured_s: float) -> "Look":
        pose = Pose.of(yaw, picture, face)
        return cls(captured_s, face, pose, Scene(picture, face), Eyes(picture, face))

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
    """`turns` counts solid turns alone. `stirs` also counts blinks and sways, which are weaker:
    a cut-out can sway, and a print with holes in it can blink."""

    def __init__(self) -> None:
        self.turns, self.stirs = Tally(), Tally()
        self._inert_looks = 0

    def add(self, look: Look) -> None:
        turned = (
            e for e in reversed(self.turns.looks) if look.pose.turn_since(e.pose) >= SOLID_TURN
        )
        turn_since = next(turned, None)
        stir_since = self._stir_since(look) if turn_since is None else None
        if turn_since is not None:
            self._inert_looks = 0
            stir_since = turn_since if any(turn_since is e for e in self.stirs.looks) else None
        if self._inert_looks >= INERT_LOOKS:
            self.turns.forget_signs()
            self.stirs.forget_signs()
        self.turns.add(look, turn_since)
        self.stirs.add(look, stir_since)

    def _stir_since(self, look: Look) -> Look | None:
        if not (looks := self.stirs.looks):
            return None
        inert_before, self._inert_looks = self._inert_looks, 0
        # The latest look that is far enough away gives the freshest sign.
        apart = max(reversed(looks), key=lambda earlier: min(look.distance(earlier), AMPLE_SWAY))
        far_enough = look.distance(apart) >= LEAST_SWAY
        stayed, carried = look.scene.votes_since(apart.scene) if far_enough else Votes()
        if stayed - carried >= LEAST_SWAY_VOTES:
            return apart
        change = look.eyes.change_since(looks[-1].eyes)
        if change and change.eyes >= LEAST_EYE_CHANGE:
            return looks[-1]
        if (change and change.moved < FROZEN) or carried - 4 * stayed >= CARRIED_VOTES:
            self._inert_looks = inert_before + 1
        return None
