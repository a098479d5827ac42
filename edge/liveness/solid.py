"""Whether a head turned as a solid, for the head-turn challenge and as a sign of life."""

from typing import NamedTuple

from edge.finding.face import Face
from edge.liveness.continuity import Continuity, Link
from edge.liveness.yaw import Yaw, yaw_networks
from edge.picture import Picture

SOLID_TURN = 0.11  # In the units of `Face.turn`. See docs/liveness.md for what prints reach.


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
        self._continuity = Continuity()
        self._start = Pose(0.0, 0.0)
        self.turned = (
            0.0  # The furthest from the start. From side to side, a fold would leak double.
        )

    def add(self, picture: Picture, face: Face) -> None:
        pose = yaw_networks().use(Pose.of, picture, face)
        if self._continuity.link(picture, face) is Link.CUT:  # Two unrelated photos are not a turn.
            self._start, self.turned = pose, 0.0
        self.turned = max(self.turned, pose.turn_since(self._start))

    @property
    def solid(self) -> bool:
        return self.turned >= SOLID_TURN
