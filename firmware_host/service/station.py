"""One camera's place in the service: its feed, its newest view and its figures."""

from __future__ import annotations

import math
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from edge import limits
from edge.camera import Camera
from edge.results import Track
from firmware_host.service.health import CameraHealth
from firmware_host.sources.camera_feed import CameraFeed
from firmware_host.sources.feed import Feed
from firmware_host.sources.frame import Frame, Pixels
from firmware_host.sources.metering import FaceMeter
from firmware_host.sources.settings import FOLDER_FPS, CameraSettings
from firmware_host.sources.source import open_source

if TYPE_CHECKING:
    from edge.tracking.tracker import Scene

IDLE_FPS = 5.0  # while no face has been in view for a while
_FIGURES_S = 3.0


@dataclass(frozen=True)
class View:
    """A frame and its faces. The image is shared: draw on a copy."""

    camera: str
    captured_s: float
    tracks: list[Track]
    scene: Scene | None  # its visits move on with the next frame
    delivered: Pixels
    mounting: Camera

    @cached_property
    def image(self) -> Pixels:
        """Upright and unmirrored, as the tracks' boxes are."""
        return self.mounting.upright(self.delivered)


class Station:
    def __init__(self, name: str, settings: CameraSettings, arrived: threading.Event) -> None:
        self.name, self.settings = name, settings
        self.feed: CameraFeed | Feed = (
            CameraFeed(name, settings, arrived)
            if settings.live
            else Feed(open_source(settings.source, settings.fps or FOLDER_FPS), arrived)
        )
        self._mounting = settings.mounting()
        self._meter = FaceMeter()
        self._meters = settings.meter_face and settings.source.startswith("picamera2")
        self._view: View | None = None
        self._frames, self._busy_until_s = 0, -math.inf
        self._recent: deque[tuple[float, float]] = deque(maxlen=256)  # when done, and how late
        self._readers: set[object] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.__exit__()

    @property
    def fault(self) -> str | None:
        return self.feed.fault if isinstance(self.feed, CameraFeed) else None

    @property
    def has_answered(self) -> bool:
        return bool(self._frames or self.fault)

    @property
    def busy(self) -> bool:
        """Whether a face is in view or just was, or someone is taking its frames."""
        return time.monotonic() < self._busy_until_s

    @property
    def view(self) -> View | None:
        """A camera that is down has none, so that nobody takes its last picture for the present."""
        return None if self.fault else self._view

    @contextmanager
    def at_full_rate(self) -> Iterator[None]:
        self._readers.add(token := object())
        try:
            yield
        finally:
            self._readers.discard(token)

    def see(self, frame: Frame, tracks: list[Track], scene: Scene | None) -> View:
        now_s = time.monotonic()
        self._view = view = View(
            self.name, frame.captured_s, tracks, scene, frame.image, self._mounting
        )
        self._frames += 1
        self._recent.append((now_s, now_s - frame.captured_s))
        if tracks or self._readers:
            self._busy_until_s = now_s + limits.TRACK_MEMORY_S
        if self._meters and self._meter.is_due(now_s):
            if tracks:
                self._meter.see(view.image, max(tracks, key=lambda t: t.box[2]).box, now_s)
            else:
                self._meter.see_nobody(now_s)
        if isinstance(self.feed, CameraFeed):
            self.feed.wish(0.0 if self.busy else 1 / IDLE_FPS, self._meter.stops)
        return view

    def health(self) -> CameraHealth:
        since_s = time.monotonic() - _FIGURES_S
        recent = [pair for pair in self._recent.copy() if pair[0] > since_s]
        span_s = recent[-1][0] - recent[0][0] if recent else 0.0
        camera, view = self.feed if isinstance(self.feed, CameraFeed) else None, self._view
        return CameraHealth(
            source=self.settings.label,
            up=camera.up if camera else not self.feed.finished,
            fault=self.fault,
            fps=round((len(recent) - 1) / span_s, 1) if span_s else 0.0,
            latency_s=round(statistics.median(late for _, late in recent), 4) if recent else None,
            size=(view.delivered.shape[1], view.delivered.shape[0]) if view else None,
            frames=self._frames,
            old_frames=camera.old_frames if camera else 0,
            reopenings=camera.reopenings if camera else 0,
        )
