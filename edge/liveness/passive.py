"""The passive check: a verdict on one track, from frames in which nobody was asked to do anything.

A picture either shows its edges, or fills the face's surroundings and then moves as one sheet. So
a face is live only if nothing around it looks held up, and it has lately done what no sheet can.
"""

import math
from collections import deque
from statistics import fmean
from typing import NamedTuple

from edge.finding.face import Face
from edge.liveness.continuity import Continuity
from edge.liveness.eyes import Eyes
from edge.liveness.solid import SOLID_TURN
from edge.liveness.surroundings import Surroundings
from edge.liveness.sway import Scene
from edge.liveness.weights import liveness_pack
from edge.liveness.yaw import Yaw
from edge.picture import Picture

LOOK_EVERY_S = 0.17  # Every frame of 5 a second, and every sixth of 30.
LONGEST_GAP_S = 0.7  # Between frames. After that, the face may have been exchanged unseen.
COMPARED_LOOKS = 7
LEAST_WIDTH = 48  # In pixels.

# Log odds that the face is held up, averaged over the latest looks.
WEIGHED_LOOKS, LEAST_LOOKS = 25, 3
SURELY_FREE, SUSPECT = -1.5, 0.5
SURELY_HELD = 3.0  # In one look, this voids all signs so far.

# Signs of life. Each limit lies above all that synthetic sheets reach; see docs/liveness.md.
LEAST_SWAY_VOTES = 14
LEAST_EYE_CHANGE = 2.8
SIGNS = 2  # One could come from the moment at which a picture was exchanged.
SIGNS_WITHIN_S = 6.0
FRESH_S = 3.0  # From the start of the latest sign.


class _Look(NamedTuple):
    captured_s: float
    yaw: float
    scene: Scene
    eyes: Eyes


class _Sign(NamedTuple):
    began_s: float
    turned: bool  # The other kinds can be made with a cut-out, or a print with holes for eyes.


class Liveness:
    """The networks. One thread at a time may use it and the evidence that it makes."""

    def __init__(self) -> None:
        self._surroundings, self._yaw = Surroundings(liveness_pack()), Yaw(liveness_pack())

    def new_evidence(self) -> "Evidence":
        return Evidence(self._surroundings, self._yaw)


class Evidence:
    """What one track has shown lately."""

    def __init__(self, surroundings: Surroundings, yaw: Yaw) -> None:
        self._surroundings, self._yaw, self._continuity = surroundings, yaw, Continuity()
        self._looks = deque[_Look](maxlen=COMPARED_LOOKS)
        self._held_logits = deque[float](maxlen=WEIGHED_LOOKS)
        self._signs = deque[_Sign](maxlen=SIGNS)
        self._seen_s = self._looked_s = -math.inf
        self._mirrored = False

    @property
    def live(self) -> bool | None:
        """True for a person, False for a print or a screen, and None while neither is shown."""
        if len(self._held_logits) < LEAST_LOOKS:
            return None
        held = fmean(self._held_logits)
        if held > SUSPECT:
            return False
        shown = (
            len(self._signs) == SIGNS
            and self._seen_s - self._signs[0].began_s <= SIGNS_WITHIN_S
            and self._seen_s - self._signs[-1].began_s <= FRESH_S
            and (held < SURELY_FREE or all(sign.turned for sign in self._signs))
        )
        return True if shown else None

    def add(self, picture: Picture, face: Face, captured_s: float) -> None:
        """Take in the track's next frame."""
        unbroken = self._continuity.holds(picture, face)
        if not (unbroken and 0 <= captured_s - self._seen_s <= LONGEST_GAP_S):
            self._start_again()
        self._seen_s = captured_s
        if 0 <= captured_s - self._looked_s < LOOK_EVERY_S or face.placement.width < LEAST_WIDTH:
            return
        self._looked_s, self._mirrored = captured_s, not self._mirrored
        held = self._surroundings.held_logit(picture, face, mirrored=self._mirrored)
        self._held_logits.append(held)
        if held > SURELY_HELD:
            self._start_again()
        else:
            yaw = self._yaw(picture, face)
            self._compare(_Look(captured_s, yaw, Scene(picture, face), Eyes(picture, face)))

    def _start_again(self) -> None:
        """Suspicion carries over, so that a jerk cannot shake it off. Credit does not."""
        self._looks.clear()
        self._signs.clear()
        if self._held_logits and fmean(self._held_logits) < 0:
            self._held_logits.clear()

    def _compare(self, look: _Look) -> None:
        if self._looks and (sign := self._sign_in(look)):
            self._signs.append(sign)
            self._looks.clear()  # The next sign must be another event.
        self._looks.append(look)

    def _sign_in(self, look: _Look) -> _Sign | None:
        for earlier in reversed(self._looks):
            if abs(look.yaw - earlier.yaw) >= SOLID_TURN:
                return _Sign(earlier.captured_s, turned=True)
        oldest = self._looks[0]
        stayed, carried = look.scene.votes_since(oldest.scene)
        if (
            stayed - 2 * carried >= LEAST_SWAY_VOTES
            or look.eyes.change_since(oldest.eyes) >= LEAST_EYE_CHANGE
        ):
            return _Sign(oldest.captured_s, turned=False)
        return None
