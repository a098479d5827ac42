"""Hands each camera's newest frame to whoever looks at it, several cameras at once."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol, Self

from edge import limits
from edge.results import Track
from firmware_host.sources.feed import POLL_S
from firmware_host.sources.frame import Frame


class FrameFeed(Protocol):
    def take(self) -> Frame | None: ...


class Seen(NamedTuple):
    camera: str
    frame: Frame
    tracks: list[Track]


class _Look(NamedTuple):
    frame: Frame
    began_s: float
    tracks: Future[list[Track]]


class Loop:
    """Feeds set `arrived` when they have news."""

    def __init__(self) -> None:
        self.arrived = threading.Event()
        self._workers = ThreadPoolExecutor(limits.MAX_SOURCES, "look")
        self._looks: dict[str, _Look] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.shutdown()

    @property
    def busy_since_s(self) -> float | None:
        """When the oldest unfinished look began."""
        return min((look.began_s for look in self._looks.values()), default=None)

    def turn(
        self,
        feeds: Mapping[str, FrameFeed],
        look: Callable[[str, Frame], list[Track]],
        *,
        parallel: bool = False,
    ) -> Iterator[Seen]:
        """Wait for news, for `POLL_S` at most. A camera rests until its result has been used."""
        self.arrived.wait(POLL_S)
        self.arrived.clear()
        for camera in [camera for camera, each in self._looks.items() if each.tracks.done()]:
            frame, _, tracks = self._looks.pop(camera)
            yield Seen(camera, frame, tracks.result())
        for camera, feed in feeds.items():
            if camera not in self._looks and (taken := feed.take()):
                if parallel and len(feeds) > 1:
                    tracks = self._workers.submit(look, camera, taken)
                    self._looks[camera] = _Look(taken, time.monotonic(), tracks)
                    tracks.add_done_callback(lambda _: self.arrived.set())
                else:
                    yield Seen(camera, taken, look(camera, taken))

    def drop_looks(self) -> None:
        """Let the looks that are under way end, and use none of them."""
        wait([look.tracks for look in self._looks.values()])
        self._looks.clear()
