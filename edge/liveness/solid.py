"""Whether a head turned as a solid, for the head-turn challenge and as a sign of life."""

from collections import deque
from typing import NamedTuple

from edge.finding.face import Face
from edge.liveness.continuity import Continuity
from edge.liveness.weights import liveness_pack
from edge.liveness.yaw import Yaw
from edge.picture import Picture

SOLID_TURN = 0.1  # In the units of `Face.turn`. See docs/liveness.md for what prints reach.
REMEMBERED_FRAMES = 300


class Pose(NamedTuple):
    yaw: float
    turn: float

    @classmethod
    def of(cls, yaw: Yaw, picture: Picture, face: Face) -> "Pose":
        return cls(yaw(picture, face), face.turn.real)

    def turn_since(self, earlier: "Pose") -> float:
        """The part of a turn that both readings show. Bends fool one, and noise seldom both."""
        low, high = sorted((self.yaw - earlier.yaw, self.turn - earlier.turn))
        return max(low, -high, 0.0)


class Turning:
    """The frames of one face since a challenge began. One thread at a time may use it."""

    def __init__(self) -> None:
        self._yaw, self._continuity = Yaw(liveness_pack()), Continuity()
        self._poses = deque[Pose](maxlen=REMEMBERED_FRAMES)
        self.turned = 0.0  # The widest solid turn so far.

    def add(self, picture: Picture, face: Face) -> None:
        if not self._continuity.holds(picture, face):  # Two unrelated photos are not a turn.
            self._poses.clear()
            self.turned = 0.0
        self._poses.append(pose := Pose.of(self._yaw, picture, face))
        self.turned = max(self.turned, *map(pose.turn_since, self._poses))

    @property
    def solid(self) -> bool:
        return self.turned >= SOLID_TURN
