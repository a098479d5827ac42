"""The service's loop with nothing around it: frames in, sightings out."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Protocol

from edge.results import Track
from firmware_host.service.loop import Loop
from firmware_host.sources.feed import Feed
from firmware_host.sources.frame import Frame, Pixels
from firmware_host.sources.source import Source
from firmware_host.watch.reporting import Reporter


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

    def look(camera: str, frame: Frame) -> list[Track]:
        return process(frame.image, frame.captured_s, camera=camera)

    with Loop() as loop, ExitStack() as stack:
        feeds = {name: stack.enter_context(Feed(s, loop.arrived)) for name, s in sources.items()}
        for reporter in reporters:
            stack.callback(_see_everyone_off, reporter)
        silent = set(feeds)
        while not stop.is_set() and not all(feed.finished for feed in feeds.values()):
            for camera, frame, tracks in loop.turn(feeds, look):
                if silent == {camera}:
                    ready()
                silent.discard(camera)
                for reporter in reporters:
                    reporter.see(tracks, frame.captured_s)
            for reporter in reporters:
                reporter.see_off(time.monotonic())


def _see_everyone_off(reporter: Reporter) -> None:
    reporter.see_off(time.monotonic(), everyone=True)
