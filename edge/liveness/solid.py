"""Whether a head turned as a solid, for the head-turn challenge."""

import math

from edge.finding.face import Face
from edge.liveness.continuity import Continuity
from edge.liveness.weights import liveness_pack
from edge.liveness.yaw import Yaw
from edge.picture import Picture

SOLID_TURN = 0.1  # Of `Yaw`. No synthetic print reaches it; see docs/liveness.md.


class Turning:
    """The frames of one face since a challenge began. One thread at a time may use it."""

    def __init__(self) -> None:
        self._yaw, self._continuity = Yaw(liveness_pack()), Continuity()
        self._least, self._most = math.inf, -math.inf

    def add(self, picture: Picture, face: Face) -> None:
        if not self._continuity.holds(picture, face):  # Two photos are not a turn.
            self._least, self._most = math.inf, -math.inf
        yaw = self._yaw(picture, face)
        self._least, self._most = min(self._least, yaw), max(self._most, yaw)

    @property
    def solid(self) -> bool:
        return self._most - self._least >= SOLID_TURN
