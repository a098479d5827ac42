"""A camera that looks after itself: read by a child process, and reopened after any fault."""

import logging
import math
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from edge import limits
from edge.errors import SourceError, cause_of
from firmware_host.pacing import Backoff
from firmware_host.sources import wire
from firmware_host.sources.frame import Frame
from firmware_host.sources.settings import CameraSettings

_log = logging.getLogger(__name__)

FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 10.0
_STEADY_S = 30.0  # a camera that has worked for this long is retried at once again
_CLOCK_SLACK_S = 0.1
_TELL_OLD_EVERY_S = 600.0
_KILL_WAIT_S = 2.0  # a process stuck inside a driver ignores even SIGKILL


class CameraFeed:
    """Holds a camera's newest frame, and never one that is old or was given before.

    `fault` says why there are no frames, and is None while there are.
    """

    finished = False

    def __init__(self, name: str, settings: CameraSettings, arrived: threading.Event) -> None:
        self.fault: str | None = None
        self.up = False
        self.pid: int | None = None  # of the child
        self.reopenings = self.old_frames = 0
        self._name, self._settings, self._arrived = name, settings, arrived
        self._frame: Frame | None = None
        self._child: socket.socket | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._told_old_s = -math.inf
        self._wishes: dict[str, float] = {}
        self.wish(0.0, 0.0)
        self._thread = threading.Thread(target=self._supervise, name="camera", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, suppress(OSError):
            self._closing.set()
            if self._child:
                self._child.shutdown(socket.SHUT_RDWR)
        self._thread.join()

    def take(self) -> Frame | None:
        """The waiting frame, if any. Never blocks."""
        with self._lock:
            frame, self._frame = self._frame, None
        return frame if frame and self._is_fresh(frame) else None

    def wish(self, interval_s: float, exposure_stops: float) -> None:
        least_s = 1 / self._settings.fps if self._settings.fps else 0.0
        wishes = {"interval_s": max(interval_s, least_s), "exposure_stops": exposure_stops}
        with self._lock, suppress(OSError):  # the reader meets the same fault
            changed, self._wishes = wishes != self._wishes, wishes
            if changed and self._child:
                wire.send(self._child, wishes)

    def _is_fresh(self, frame: Frame) -> bool:
        """A stamp from the future would keep a frame, and its grant, from ever growing old."""
        fresh = -_CLOCK_SLACK_S <= time.monotonic() - frame.captured_s <= limits.MAX_FRAME_AGE_S
        self.old_frames += not fresh
        if not fresh and time.monotonic() - self._told_old_s > _TELL_OLD_EVERY_S:
            self._told_old_s = time.monotonic()
            _log.warning("camera %s: dropping frames that are out of date", self._name)
        return fresh

    def _supervise(self) -> None:
        backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)
        while True:
            opened_s = time.monotonic()
            try:
                with self._child_process() as child:
                    self._read(child)
            except SourceError as error:
                fault = str(error)
            except TimeoutError:
                fault = f"{self._settings.label}: the camera sends no frames"
            except Exception as error:  # whatever it was, the camera is needed again
                fault = f"{self._settings.label}: its capture process ended ({cause_of(error)})"
            if self._closing.is_set():
                return
            if fault != self.fault:  # once an outage, or retries would fill the journal
                _log.warning("camera %s is down: %s", self._name, fault)
            if self.up and time.monotonic() - opened_s > _STEADY_S:
                backoff.reset()
            self.fault, self.up = fault, False
            if self._closing.wait(backoff.next_s()):
                return
            self.reopenings += 1

    @contextmanager
    def _child_process(self) -> Iterator[socket.socket]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "firmware_host.sources.child"],
                    stdin=theirs.fileno(),
                    # FFmpeg's own messages can quote a password, whatever its log level is set to.
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=_child_environment(),
                    start_new_session=True,  # out of Ctrl-C's reach, which would look like a fault
                )
            try:
                with self._lock:
                    if self._closing.is_set():
                        raise ConnectionError
                    ours.settimeout(limits.CAMERA_START_S)
                    settings = self._settings
                    wire.send(ours, {"address": settings.address, "size": settings.size})
                    wire.send(ours, self._wishes)
                    self._child, self.pid = ours, process.pid
                yield ours
            finally:
                with self._lock:
                    self._child = self._frame = self.pid = None
                process.kill()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_KILL_WAIT_S)

    def _read(self, child: socket.socket) -> None:
        """Ends only by raising."""
        frame, newest_s = wire.receive_frame(child), 0.0
        child.settimeout(limits.CAMERA_TIMEOUT_S)
        served_s = time.monotonic()
        while True:
            repeated = frame.captured_s <= newest_s
            if not repeated and self._is_fresh(frame):
                newest_s, served_s = frame.captured_s, time.monotonic()
                self._offer(frame)
            elif time.monotonic() - served_s > limits.CAMERA_TIMEOUT_S:
                problem = "repeats one frame" if frame.captured_s == newest_s else "lags behind"
                if frame.captured_s > time.monotonic():
                    problem = "dates its frames in the future"
                raise SourceError(f"{self._settings.label}: the camera {problem}")
            frame = wire.receive_frame(child)

    def _offer(self, frame: Frame) -> None:
        if self.fault:
            _log.warning("camera %s is back", self._name)
        self.fault, self.up = None, True
        with self._lock:
            self._frame = frame
        self._arrived.set()


def _child_environment() -> dict[str, str]:
    """It finds the modules that we find, starts no BLAS threads, and cannot speak to systemd."""
    inherited = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
    return {**inherited, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
