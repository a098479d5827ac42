"""A source read in real time, on a thread of its own."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Self

from edge import limits
from edge.errors import SourceError
from firmware_host.sources.frame import Frame, Frames
from firmware_host.sources.source import Source

POLL_S = 0.1  # the longest wait for a frame before looking for a fault or a request to stop
_CLOSE_WAIT_S = 2.0  # a hung camera's thread is abandoned after this


class Feed:
    """Holds one frame at a time, stamped on the monotonic clock.

    A camera replaces a frame that was not taken, so its reader always gets the newest. A file
    gives every frame, each no sooner than it is due. `arrived` is set whenever there is news;
    several feeds can share one.
    """

    def __init__(self, source: Source, arrived: threading.Event) -> None:
        self.source = source
        self._arrived = arrived
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._failure: Exception | None = None
        self._ended = False
        self._closing = False
        self._deadline_s = time.monotonic() + limits.CAMERA_START_S
        self._thread = threading.Thread(target=self._read, name="feed", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(_CLOSE_WAIT_S)

    @property
    def finished(self) -> bool:
        """Whether a file's last frame has been taken."""
        with self._changed:
            return self._ended and self._frame is None and self._failure is None

    def take(self) -> Frame | None:
        """The waiting frame, if any. Never blocks, and raises what the source raised."""
        with self._changed:
            frame, self._frame = self._frame, None
            self._changed.notify()
            if frame is not None:
                return frame if self.source.live else Frame(frame.image, time.monotonic())
            if self._failure:
                raise self._failure
            if self.source.live and time.monotonic() > self._deadline_s:
                raise SourceError(f"{self.source.label}: the camera sends no frames")
            return None

    def _read(self) -> None:
        try:
            with closing(self.source.frames()) as frames:
                for frame in frames if self.source.live else self._paced(frames):
                    with self._changed:
                        if self._closing:
                            return
                        self._frame = frame
                        self._deadline_s = time.monotonic() + limits.CAMERA_TIMEOUT_S
                    self._arrived.set()
        except Exception as error:
            self._failure = error
        finally:
            self._ended = True
            self._arrived.set()

    def _paced(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        started_s = math.inf
        for frame in frames:
            with self._changed:
                self._changed.wait_for(lambda: self._closing or self._frame is None)
                started_s = min(started_s, time.monotonic())
                due_in_s = started_s + frame.captured_s - time.monotonic()
                self._changed.wait_for(lambda: self._closing, due_in_s)
            yield frame


def sample(source: Source, camera_s: float) -> Frames:
    """A whole file as fast as it is read, or a camera's newest frames for `camera_s` seconds."""
    if not source.live:
        yield from source.frames()
        return
    arrived, end_s = threading.Event(), math.inf
    with Feed(source, arrived) as feed:
        while time.monotonic() < end_s:
            arrived.wait(POLL_S)
            arrived.clear()
            if frame := feed.take():
                yield frame
                # Counted from here, since the reader may compile its kernels on the first frame.
                end_s = min(end_s, time.monotonic() + camera_s)
