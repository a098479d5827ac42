"""Watch mode's loop: frames in, sightings out. It reports who is there and can never grant."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Protocol

from edge.results import Track
from firmware_host.reporting import Reporter
from firmware_host.sources.feed import POLL_S, Feed
from firmware_host.sources.frame import Pixels
from firmware_host.sources.source import Source


class Process(Protocol):
    def __call__(self, frame: Pixels, captured_s: float, /, *, camera: str) -> list[Track]: ...


def watch(
    sources: Mapping[str, Source],
    process: Process,
    reporters: Sequence[Reporter],
    stop: threading.Event,
    ready: Callable[[], None] = lambda: None,
) -> None:
    """Follow `sources`, by camera name, until all have ended, one fails, or `stop` is set.

    `ready` is called once every source has given a frame. However the loop ends, the faces still
    in view are reported as gone.
    """
    arrived = threading.Event()
    with ExitStack() as stack:
        feeds = {name: stack.enter_context(Feed(each, arrived)) for name, each in sources.items()}
        for reporter in reporters:
            stack.callback(_see_everyone_off, reporter)
        silent = set(feeds)
        while not stop.is_set() and not all(feed.finished for feed in feeds.values()):
            arrived.wait(POLL_S)
            arrived.clear()
            for camera, feed in feeds.items():
                if frame := feed.take():
                    if silent == {camera}:
                        ready()
                    silent.discard(camera)
                    tracks = process(frame.image, frame.captured_s, camera=camera)
                    for reporter in reporters:
                        reporter.see(tracks, frame.captured_s)
            for reporter in reporters:
                reporter.see_off(time.monotonic())


def _see_everyone_off(reporter: Reporter) -> None:
    reporter.see_off(time.monotonic(), everyone=True)
