"""Holds facespan to a share of the CPU, by resting between frames."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from edge import limits

_log = logging.getLogger(__name__)

_MOST_CREDIT_S = 0.1  # Idle time earns no more than this, so that a crowd cannot start a burst.
_MOST_DEBT_S = 5.0


def cpu_s(children: Iterable[int]) -> float:
    """Used by every thread of this process, by these children, and by any that have ended."""
    ticks, ended = 0, os.times()
    for pid in children:
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            ticks += int(fields[11]) + int(fields[12])  # utime and stime
    living_s = ticks / os.sysconf("SC_CLK_TCK")
    return time.process_time() + living_s + ended.children_user + ended.children_system


class Throttle:
    """`percent` is of one core. It starts at the first frame, so starting up is not counted."""

    def __init__(self, percent: float, cpu_clock: Callable[[], float]) -> None:
        self._percent, self._cpu_clock = percent, cpu_clock
        self._frame_s: float | None = None
        self._cpu_s = 0.0
        self._paid_up_s = 0.0  # When the CPU time used so far will have been earned.
        self._has_warned = False

    def note_frame(self, now_s: float) -> None:
        if self._frame_s is None:
            self._cpu_s, self._paid_up_s = self._cpu_clock(), now_s
        self._frame_s = now_s

    def rest_s(self, now_s: float) -> float:
        if self._frame_s is None:
            return 0.0
        before_s, self._cpu_s = self._cpu_s, self._cpu_clock()
        self._paid_up_s += (self._cpu_s - before_s) * 100 / self._percent
        owed_s = min(max(self._paid_up_s - now_s, -_MOST_CREDIT_S), _MOST_DEBT_S)
        self._paid_up_s = now_s + owed_s
        if owed_s == _MOST_DEBT_S and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "cannot keep to %g%% of a core even at one frame a second; "
                "lower the camera's size or rate",
                self._percent,
            )
        return max(0.0, min(owed_s, self._frame_s + limits.MAX_REST_S - now_s))
