"""People from Pointing'04 who answer a door's prompts, and recordings that do not."""

import itertools
from functools import cache

import cv2
import numpy as np

from edge.door.messages import Signal

FPS = 10
SWEEP = [0, 0, 15, 30, 30, 15, 0, 0, -15, -30, -30, -15]  # a head's pans, in degrees
PANS = range(-45, 46, 15)  # Negative is the person's own left.
ASKED = {Signal.TURN_LEFT: -30, Signal.TURN_RIGHT: 30}
REACTION_S = 0.25, 0.45


@cache
def row(data, person, series=2, tilt="+0"):
    folder = data / "pointing04" / person / f"series{series}"
    return {pan: cv2.imread(str(next(folder.glob(f"*tilt{tilt}_pan{pan:+}.jpg")))) for pan in PANS}


def people_in(data):
    return sorted(path.name for path in (data / "pointing04").iterdir())


def enrol(recognizer, data, person):
    """From the first series. Visits come from the second."""
    frames = [
        image for tilt in ("-15", "+0", "+15") for image in row(data, person, 1, tilt).values()
    ]
    assert recognizer.enroll(person, frames).enrolled


class Person:
    """Reacts after REACTION_S, then turns 15 degrees a frame."""

    def __init__(self, images, seed=0, wrong_way=False):
        self.images, self.pan, self.pans = images, 0, []
        self._rng, self._sign = np.random.default_rng(seed), -1 if wrong_way else 1
        self._goal, self._plans, self._signal = 0, [], Signal.IDLE

    def frame(self, signal, now_s):
        """What the camera sees now, when `signal` has been shown since the last frame."""
        if signal != self._signal:
            due_s = now_s - 1 / FPS + self._rng.uniform(*REACTION_S)
            self._plans.append((due_s, self._sign * ASKED.get(signal, 0)))
            self._signal = signal
        while self._plans and self._plans[0][0] <= now_s:
            self._goal = self._plans.pop(0)[1]
        self.pan += 15 * int(np.sign(self._goal - self.pan))
        self.pans.append(self.pan)
        return self.images[self.pan]


class Recording:
    """Plays a list of pans for ever, from anywhere in it."""

    def __init__(self, images, pans, start=0):
        self.images, self._pans = images, itertools.islice(itertools.cycle(pans), start, None)

    def frame(self, signal, now_s):
        return self.images[next(self._pans)]


def approach(recognizer, door, visitor, start_s=0.0, seconds=8.0, until_decided=True):
    """The door's decisions, in a closed loop on a simulated clock."""
    decisions = []
    for now_s in (start_s + number / FPS for number in range(round(seconds * FPS))):
        image = visitor.frame(door.signal(now_s - 1 / FPS), now_s)
        decisions += door.see(recognizer.observe(image, now_s), now_s)
        if decisions and until_decided:
            break
    return decisions
