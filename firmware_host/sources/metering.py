"""Exposure metered on the face. libcamera has no metering window, so this steers its bias."""

import math

from firmware_host.sources.frame import Pixels

TARGET_LEVEL = 115.0
MOST_STOPS = 3.0
EVERY_S = 0.3  # a camera takes several frames to follow
_GOOD_ENOUGH_STOPS = 0.9  # levels from about 87 to 153, so that skin of any shade keeps its look
_STEP_STOPS = 0.25
_GAMMA = 2.2
_HOLD_S = 3.0  # after the last face, before the scene is exposed as a whole again


class FaceMeter:
    def __init__(self) -> None:
        self.stops = 0.0
        self._metered_s = self._face_s = -math.inf

    def is_due(self, now_s: float) -> bool:
        return now_s - self._metered_s >= EVERY_S

    def see(self, image: Pixels, box: tuple[float, float, float, float], now_s: float) -> None:
        """Take one step for the face in `box`, judged by its middle, which holds no background."""
        x, y, width, height = box
        rows, columns = (
            slice(max(0, round(start + side / 4)), max(0, round(start + 3 * side / 4)))
            for start, side in ((y, height), (x, width))
        )
        if (middle := image[rows, columns]).size:
            self._metered_s = self._face_s = now_s
            lacking = _GAMMA * math.log2(TARGET_LEVEL / max(float(middle.mean()), 1.0))
            if abs(lacking) > _GOOD_ENOUGH_STOPS:
                stops = self.stops + math.copysign(_STEP_STOPS, lacking)
                self.stops = min(max(stops, -MOST_STOPS), MOST_STOPS)

    def see_nobody(self, now_s: float) -> None:
        if self.stops and now_s - self._face_s > _HOLD_S:
            self._metered_s = now_s
            self.stops -= math.copysign(_STEP_STOPS, self.stops)
