"""The passive check: a verdict on one track, from frames in which nobody was asked to do anything.

A picture either shows its edges, or fills the face's surroundings and then moves as one sheet. So
a face is live only if nothing around it looks held up, and it has lately done what no sheet can.
"""

import math
from collections import deque
from statistics import fmean

from edge.finding.face import Face
from edge.liveness.continuity import Continuity, Link
from edge.liveness.signs import Look, Signs
from edge.liveness.surroundings import Surroundings
from edge.liveness.weights import liveness_pack
from edge.liveness.yaw import Yaw, yaw_networks
from edge.picture import Picture
from edge.spares import Spares

LOOK_EVERY_S = 0.17  # Every frame of 5 a second, and every sixth of 30.
LONGEST_GAP_S = 0.7  # Between frames. After that, the face may have been exchanged unseen.
LEAST_WIDTH = 48  # In pixels.

# Log odds that the face is held up, averaged over the latest looks.
WEIGHED_LOOKS, LEAST_LOOKS = 25, 3
SURELY_FREE, SUSPECT = -2.0, 0.5  # 1% of synthetic pictures lie below, and 2% of people above.
LIKELY_HELD = 2.0  # Below this, solid turns outweigh the suspicion.
PATIENT_LOOKS = 10  # Until then, a person whom the network doubts has time to turn.
SURELY_HELD = 3.0  # In one look, this voids all signs so far.


class Liveness:
    """The networks. Threads may share them, but not one track's evidence."""

    def __init__(self) -> None:
        self._surroundings = Spares(lambda: Surroundings(liveness_pack()))
        self._yaw = yaw_networks()

    def new_evidence(self) -> "Evidence":
        return Evidence(self._surroundings, self._yaw)


class Evidence:
    """What one track has shown lately."""

    def __init__(self, surroundings: Spares[Surroundings], yaw: Spares[Yaw]) -> None:
        self._surroundings, self._yaw, self._continuity = surroundings, yaw, Continuity()
        self._held_logits = deque[float](maxlen=WEIGHED_LOOKS)
        self._signs = Signs()
        self._seen_s = self._looked_s = -math.inf
        self._mirrored = False

    @property
    def live(self) -> bool | None:
        """True for a person, False for a print or a screen, and None while neither is shown."""
        if len(self._held_logits) < LEAST_LOOKS:
            return None
        held = fmean(self._held_logits)
        if held < LIKELY_HELD and self._signs.turned(self._seen_s):
            return True
        if held < SURELY_FREE and self._signs.swayed(self._seen_s):
            return True
        accusing = SUSPECT if len(self._held_logits) >= PATIENT_LOOKS else LIKELY_HELD
        return False if held > accusing else None

    def add(self, picture: Picture, face: Face, captured_s: float) -> None:
        """Take in the track's next frame."""
        link = self._continuity.link(picture, face)
        # A print of the same face would also leave a part unchanged, but would show its edges.
        unbroken = link is Link.WHOLE or (
            link is Link.PARTIAL and self._held_logit(picture, face) < SURELY_FREE
        )
        if not (unbroken and 0 <= captured_s - self._seen_s <= LONGEST_GAP_S):
            self._start_again()
        self._seen_s = captured_s
        if 0 <= captured_s - self._looked_s < LOOK_EVERY_S or face.placement.width < LEAST_WIDTH:
            return
        self._looked_s, self._mirrored = captured_s, not self._mirrored
        held = self._held_logit(picture, face, mirrored=self._mirrored)
        self._held_logits.append(held)
        if held > SURELY_HELD:
            self._start_again()
        else:
            self._signs.add(self._yaw.use(Look.of, picture, face, captured_s))

    def _held_logit(self, picture: Picture, face: Face, *, mirrored: bool = False) -> float:
        return self._surroundings.use(Surroundings.held_logit, picture, face, mirrored=mirrored)

    def _start_again(self) -> None:
        """Suspicion carries over, so that a jerk cannot shake it off. Credit does not."""
        self._signs = Signs()
        if self._held_logits and fmean(self._held_logits) < 0:
            self._held_logits.clear()
