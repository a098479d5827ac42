"""When a live frame was captured, on the monotonic clock, from its stamp and its arrival."""

import math

_DRIFT = 1e-3  # how much slower than ours a camera's clock may run; crystals differ by a tenth
_JITTER_S = 0.05
_SETTLED_S = 0.3
_OLDEST_DRIVER_STAMP_S = 3600.0


class StreamClock:
    """Dates a stream's frames by the one that came quickest, so that a backlog shows as age.

    A delay that every frame has had since the stream opened cannot be seen.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf  # from the stream's clock to ours
        self._stamp_s = self._arrived_s = -math.inf
        self._gained_s = -math.inf  # when frames last came clearly quicker than any before
        self._offset_then_s = math.inf
        self._settled = False

    def captured_s(self, stamp_s: float, arrived_s: float) -> float | None:
        """None for a frame that cannot be dated."""
        if stamp_s == self._stamp_s:  # a stuck encoder
            return None
        drift_s = _DRIFT * (arrived_s - self._arrived_s)
        self._offset_s = min(self._offset_s + drift_s, arrived_s - stamp_s)
        self._stamp_s, self._arrived_s = stamp_s, arrived_s
        if not self._settled:  # a stream opens with a burst of what was buffered meanwhile
            if self._offset_s < self._offset_then_s - _JITTER_S:
                self._gained_s, self._offset_then_s = arrived_s, self._offset_s
            self._settled = arrived_s - self._gained_s > _SETTLED_S
        return stamp_s + self._offset_s if self._settled else None


def driver_time(stamp_s: float, arrived_s: float) -> float:
    """V4L2 drivers stamp on the monotonic clock, but a loopback device may use any or none."""
    return stamp_s if stamp_s and 0 <= arrived_s - stamp_s < _OLDEST_DRIVER_STAMP_S else arrived_s
