"""A monotonic clock that moves on with each frame, and takes the door link's thread along."""

import os
import select
import threading
import time
from contextlib import suppress

_real_s = time.monotonic
_STILL_S = 0.5  # With no frame for this long the clock runs by itself, so that every wait ends.


class Clock:
    def __init__(self) -> None:
        self._ticked = _real_s(), _real_s()  # our time and the real one
        self._bell = os.eventfd(0, os.EFD_NONBLOCK)
        self._asleep = threading.Event()

    def install(self) -> None:
        time.monotonic = self.now_s
        from firmware_host.links import door_link

        door_link.select = self

    def now_s(self) -> float:
        ours_s, real_s = self._ticked
        return ours_s + max(_real_s() - real_s - _STILL_S, 0.0)

    def advance(self, step_s: float, *, with_door_link: bool) -> None:
        self._ticked = self.now_s() + step_s, _real_s()
        if with_door_link:
            self._asleep.clear()
            os.eventfd_write(self._bell, 1)
            self._asleep.wait(_STILL_S)

    def select(self, readers: list[int], writers: list, errors: list, timeout_s: float) -> None:
        """The door link's wait, which also ends whenever time moves on."""
        self._asleep.set()
        select.select([*readers, self._bell], writers, errors, timeout_s)
        with suppress(BlockingIOError):
            os.eventfd_read(self._bell)
