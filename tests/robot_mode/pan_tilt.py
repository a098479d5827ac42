"""The pan-tilt sketch's real firmware in a closed loop, on simulated time.

Its pulses move two model servos, which turn a camera, whose reports go back through the host's
outbox and the UART.
"""

import math
import subprocess
from collections import deque
from typing import NamedTuple

import numpy as np

from edge.camera import Camera
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from firmware_host.links.codec import Decoder
from firmware_host.robot.outbox import Outbox, Position
from firmware_host.robot.robot import Robot
from firmware_host.robot.wire import Wire
from firmware_host.sources.frame import Frame

PINS = 9, 10  # pan and tilt
STEP_S = 0.005
SETTLED_DEG = 1.5


class Servo(NamedTuple):
    """`delay_s` is dead time, and `easing_s` the time constant of what follows."""

    delay_s: float = 0.1
    easing_s: float = 0.0
    degrees_per_s: float = 400.0

    def moved(self, angle, wanted):
        share = 1 - math.exp(-STEP_S / self.easing_s) if self.easing_s else 1
        most = self.degrees_per_s * STEP_S
        return angle + np.clip(share * (wanted - angle), -most, most)


class Response(NamedTuple):
    settling_s: float  # from the first frame that shows the face; infinite if it never settles
    overshoot_deg: float
    swings: int  # from one side of the settled band to the other


class Board:
    """An Uno under simavr, whose time passes only in `step`."""

    def __init__(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([*command, "lockstep"], text=True, **pipes)
        self._rose_s, self._decoder = {}, Decoder()
        self.pulse_us, self.said = dict.fromkeys(PINS, 1500.0), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=30)
        assert self._process.returncode == 0, "the firmware crashed"

    def step(self, seconds, data=b""):
        self._process.stdin.write(f"step {round(seconds * 1e6)} {data.hex()}\n")
        self._process.stdin.flush()
        for word, *rest in map(str.split, self._process.stdout):
            if word == "done":
                self.said += self._decoder.feed(bytes.fromhex("".join(rest)))
                return
            if word == "edge":
                pin, at_s = int(rest[0]), float(rest[2])
                if rest[1] == "1":
                    self._rose_s[pin] = at_s
                else:
                    self.pulse_us[pin] = 1e6 * (at_s - self._rose_s[pin])

    def wanted_deg(self):
        return np.array([(self.pulse_us[pin] - 1500) / 10 for pin in PINS])


def follow(command, look, servo, *, fps=20, latency_s=0.06, seconds=3.0):
    """Pan and tilt at each step. `look(angles, captured_s)` gives a frame's positions."""
    angles, path, in_progress, outbox, unsent = np.zeros(2), [], deque(), Outbox(), b""
    delayed = deque([angles] * round(servo.delay_s / STEP_S))
    step_bytes = int(STEP_S * 11520)
    outbox.start_afresh([])
    with Board(command) as board:
        board.step(0.1)
        for step in range(round(seconds / STEP_S)):
            now_s = step * STEP_S
            if step % round(1 / fps / STEP_S) == 0:
                in_progress.append((now_s + latency_s, look(angles, now_s)))
            while in_progress and in_progress[0][0] <= now_s:
                outbox.place(in_progress.popleft()[1])
            if len(unsent) < step_bytes:
                unsent += outbox.next_line(now_s)
            board.step(STEP_S, unsent[:step_bytes])
            unsent = unsent[step_bytes:]
            delayed.append(board.wanted_deg())
            angles = servo.moved(angles, delayed.popleft())
            path.append(angles)
    return np.array(path)


def still_face(face_deg, *, gain=1.0, noise_deg=0.2, others=0, told_age=True, latency_s=0.06):
    """A `look` with no vision. `gain` is the error of a wrong field of view."""
    rng = np.random.default_rng(0)

    def look(angles, captured_s):
        offset = 10 * (gain * (face_deg - angles) + rng.normal(0, noise_deg, 2))
        stamp_s = captured_s if told_age else captured_s + latency_s
        measures = (*offset.round().astype(int), 100, 0, 0)
        crowd = [Position("1", n + 2, False, stamp_s, (-250, 90, 200, 9, 9)) for n in range(others)]
        return [*crowd, Position("1", 1, True, stamp_s, measures)]

    return look


def rendered_face(recognizer, face_deg, size=(320, 240)):
    """A `look` through the whole host. Someone else stands farther off, on the other side."""
    news, wire = [], Wire(["1"])
    robot = Robot(recognizer.head(), 20, news.extend)
    focal_px = size[0] / 2 / math.tan(math.radians(Camera.field_of_view_deg / 2))

    def figure(seed, direction_deg, width, angles):
        (pan, tilt), (bearing, elevation) = np.radians(angles), np.radians(direction_deg)
        right = math.cos(elevation) * math.sin(bearing - pan)
        level = math.cos(elevation) * math.cos(bearing - pan)
        ahead = level * math.cos(tilt) + math.sin(elevation) * math.sin(tilt)
        up = math.sin(elevation) * math.cos(tilt) - level * math.sin(tilt)
        x, y = (np.array(size) - 1) / 2 + focal_px * np.array([right, -up]) / ahead
        return Figure(seed, x, y, width)

    def look(angles, captured_s):
        news.clear()
        figures = (
            figure(DISTINCT[1], (-6, 0), 44, angles),
            figure(DISTINCT[0], face_deg, 70, angles),
        )
        robot.see("1", Frame(render(figures, size, round(1000 * captured_s)), captured_s))
        return [wire.position(item) for item in news if item["event"] == "position"]

    return look


def response(path, face_deg):
    """The worse of the two axes."""
    past_deg = (path - face_deg) * np.sign(face_deg)
    outside = np.abs(past_deg) > SETTLED_DEG
    last = np.flatnonzero(outside.any(axis=1))[-1]
    sides = [np.sign(past_deg[outside[:, axis], axis]) for axis in range(2)]
    return Response(
        math.inf if last >= len(path) - 0.5 / STEP_S else float(last + 1) * STEP_S,
        max(0.0, float(past_deg.max())),
        max(int(np.count_nonzero(np.diff(side))) for side in sides),
    )
