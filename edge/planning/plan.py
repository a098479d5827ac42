"""The poses that one face has shown, and the one that is worth asking for next.

A pose is a complex number here: yaw + i pitch, in degrees.
"""

from typing import NamedTuple

import numpy as np

from edge.planning.hints import Hint
from edge.planning.pose import Pose

GOALS = (np.arange(-40, 41, 8)[:, None] + 1j * np.arange(-16, 17, 8)).ravel()
STEPS = {Hint.TURN_LEFT: 12, Hint.TURN_RIGHT: -12, Hint.LOOK_UP: 8j, Hint.LOOK_DOWN: -8j}
# Each of these angles costs a view about as much: from frontal, and from an enrolled pose.
TURN_DEG, NOD_DEG = 40.0, 30.0
OTHER_TURN_DEG, OTHER_SIDE_DEG, OTHER_NOD_DEG = 30.0, 60.0, 20.0
SEEN_DEG = 12.0  # A view stands in part for the poses this near it.
TRAVEL_DEG = 60.0  # A goal this far away is worth half as much.
ENOUGH = 0.25  # For each dimension that the input subspace has, a goal must be worth this much.
# So that hints do not flicker, the last goal counts this much more, and the last way loses less.
LOYALTY, HABIT = 1.3, 0.1
NEAR_DEG, PATIENCE_S = 20.0, 1.5  # A near goal that is not reached is beyond this person's neck.
GIVE_UP_S = 10.0  # Of asking for near goals. A stranger is then left in peace.
LEAST_STEP = 0.6  # With less of a step to go, taking one would lead as far past the goal.
FRONTAL_DEG = 10.0


class Guess(NamedTuple):
    """The poses in which someone is enrolled, and the chance that this is their face."""

    poses: np.ndarray  # Rows of yaw and pitch.
    trust: float


def _losses(poses: np.ndarray, guess: Guess | None) -> np.ndarray:
    """How much worse a view in each pose should match than the best possible one."""
    yaws, pitches = poses.real, poses.imag
    turned, nodded = (yaws / TURN_DEG) ** 2, (pitches / NOD_DEG) ** 2
    if guess is None:
        return np.asarray(turned + nodded)
    their_yaws, their_pitches = guess.poses.T[:, :, None]
    # Faces are nearly symmetric, so the same turn to the other side does almost as well.
    unlike = (
        ((abs(yaws) - abs(their_yaws)) / OTHER_TURN_DEG) ** 2
        + ((yaws - their_yaws) / OTHER_SIDE_DEG) ** 2
        + ((pitches - their_pitches) / OTHER_NOD_DEG) ** 2
    )
    return np.asarray(turned + (1 - guess.trust) * nodded + guess.trust * unlike.mean(axis=0))


class Plan:
    """Without `nods`, it takes no notice of pitch, and asks only for turns."""

    def __init__(self, *, nods: bool = True) -> None:
        self._nods, self._unseen = nods, np.where(GOALS.imag, float(nods), 1.0)
        self._pursued_s = np.zeros(len(GOALS))  # From near by.
        self._goal: int | None = None
        self._asked_s = 0.0
        self._hint: Hint | None = None

    def see(self, pose: Pose) -> None:
        """A view in this pose has joined the set."""
        self._strike_out(self._placed(pose))

    def _placed(self, pose: Pose) -> complex:
        return complex(pose.yaw_deg, pose.pitch_deg * self._nods)

    def _strike_out(self, pose: complex) -> None:
        self._unseen = np.minimum(self._unseen, np.abs((GOALS - pose) / SEEN_DEG) ** 2)

    def hint(self, pose: Pose, rank: int, now_s: float, guess: Guess | None = None) -> Hint | None:
        """The way from `pose` to the best new view, or None if none is worth asking for."""
        here, waited_s, self._asked_s = self._placed(pose), now_s - self._asked_s, now_s
        if self._goal is not None and abs(GOALS[self._goal] - here) < NEAR_DEG:
            self._pursued_s[self._goal] += waited_s
            if self._pursued_s[self._goal] >= PATIENCE_S:
                self._strike_out(GOALS[self._goal])
        losses = _losses(GOALS, guess)
        gains = np.exp(losses.min() - losses) * self._unseen
        if gains.max() < ENOUGH * rank or self._pursued_s.sum() >= GIVE_UP_S:
            self._goal = self._hint = None
            return None
        gains /= 1 + np.abs(GOALS - here) / TRAVEL_DEG
        if self._goal is not None:
            gains[self._goal] *= LOYALTY
        self._goal = int(gains.argmax())
        self._hint = self._towards(complex(GOALS[self._goal]), here, guess)
        return self._hint

    def _towards(self, goal: complex, here: complex, guess: Guess | None) -> Hint:
        """Of the turn and the nod that lead to the goal, the one with the better next view."""
        turned_deg = FRONTAL_DEG * (1 if self._hint is Hint.FACE_CAMERA else 2)
        if abs(goal) < FRONTAL_DEG and abs(here) > turned_deg:
            return Hint.FACE_CAMERA
        to_go = {hint: ((goal - here) / step).real for hint, step in STEPS.items()}
        ways = [hint for hint in STEPS if to_go[hint] >= min(LEAST_STEP, max(to_go.values()))]
        losses = _losses(here + np.array([STEPS[hint] for hint in ways]), guess)
        return ways[int(np.argmin(losses - [HABIT * (way is self._hint) for way in ways]))]
