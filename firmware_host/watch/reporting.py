"""From the tracks in every frame to the few changes that are worth telling."""

import math
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from edge import limits
from edge.results import Track
from firmware_host.links.serial_link import SerialLink


class Sighting(NamedTuple):
    event: Literal["face", "gone"]
    track: Track  # for "gone", as it was last seen
    at_s: float  # on the monotonic clock


class Reporter:
    """Tells when a face appears, when its name or reason changes, and when it has left."""

    def __init__(self, tell: Callable[[Sighting], None]) -> None:
        self._tell = tell
        self._present: dict[tuple[str, int], Sighting] = {}

    def see(self, tracks: Iterable[Track], captured_s: float) -> None:
        for track in tracks:
            key = track.camera, track.id
            last = self._present.get(key)
            self._present[key] = Sighting("face", track, captured_s)
            if not last or (last.track.name, last.track.reason) != (track.name, track.reason):
                self._tell(self._present[key])

    def see_off(self, now_s: float, *, everyone: bool = False) -> None:
        """Tell of the faces that have been out of sight for too long to come back."""
        since_s = math.inf if everyone else now_s - limits.TRACK_MEMORY_S
        for key, last in list(self._present.items()):
            if last.at_s < since_s:
                del self._present[key]
                self._tell(Sighting("gone", last.track, now_s))


class SerialReporter(Reporter):
    """Tells a controller. Whenever that may have missed a line, both ends start afresh."""

    def __init__(self, link: SerialLink) -> None:
        super().__init__(self._send)
        self._link = link
        self._lapses: int | None = None

    def see(self, tracks: Iterable[Track], captured_s: float) -> None:
        if self._lapses != (lapses := self._link.lapses):
            self._lapses = lapses
            self._present.clear()
            self._link.send("SYNC", (), captured_s)
        super().see(tracks, captured_s)

    def _send(self, sighting: Sighting) -> None:
        track = sighting.track
        fields = track.camera, str(track.id), track.reason, f"{track.score:.3f}", track.name or ""
        self._link.send(sighting.event.upper(), fields, sighting.at_s)
