"""What to publish about each face. A message cannot be taken back, so a name waits.

The matcher names a photo in its first frames, and the passive check may take seconds to object.
So a name leaves only when the face has proved live, or has gone without the check ever objecting.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.results import Reason, Track
from firmware_host.mqtt.topics import Seen

PATIENCE_S = 3.0  # for a verdict, before saying that someone is there
GLIMPSE_S = 0.5  # a shorter stay is not worth a message
CHECKED_S = 2.0  # the passive check has then had its ten looks
SUSPICION_S = 30.0  # a photo that is lost and found again gets a new track


class Report(NamedTuple):
    kind: Seen
    name: str | None
    reason: str
    track: Track

    @property
    def live(self) -> bool | None:
        return False if self.kind == Seen.SPOOF else self.track.live


@dataclass
class _Stay:
    first_s: float
    last_s: float
    track: Track
    told: set[tuple[Seen, str | None]] = field(default_factory=set)
    spoof: bool = False


class SeenReports:
    def __init__(self) -> None:
        self._stays: dict[tuple[str, int], _Stay] = {}
        self._spoof_s: dict[str, float] = {}  # by camera, when one was last in view

    def see(self, track: Track, captured_s: float) -> Report | None:
        """Take in a face's next frame."""
        key = track.camera, track.id
        stay = self._stays.setdefault(key, _Stay(captured_s, captured_s, track))
        stay.last_s, stay.track = captured_s, track
        stay.spoof |= track.live is False
        if stay.spoof:
            self._spoof_s[track.camera] = captured_s
            return _once(stay, Seen.SPOOF, None, Reason.SPOOF)
        if track.name and track.live:
            return _once(stay, Seen.KNOWN, track.name, track.reason)
        return _nameless(stay) if captured_s - stay.first_s >= PATIENCE_S else None

    def see_off(self, track: Track) -> Report | None:
        """The face has gone for good, so no verdict can follow."""
        if (stay := self._stays.pop((track.camera, track.id), None)) is None:
            return None
        name, stayed_s = stay.track.name, stay.last_s - stay.first_s
        suspect = self._spoof_s.get(track.camera, -math.inf) > stay.first_s - SUSPICION_S
        if name and stayed_s >= CHECKED_S and not suspect and (Seen.KNOWN, name) not in stay.told:
            return _once(stay, Seen.PROBABLE, name, Reason.LIVENESS_UNPROVEN)
        return _nameless(stay) if stayed_s >= GLIMPSE_S else None


def _nameless(stay: _Stay) -> Report | None:
    if stay.told:
        return None
    if stay.track.name:
        return _once(stay, Seen.UNPROVEN, None, Reason.LIVENESS_UNPROVEN)
    return _once(stay, Seen.UNKNOWN, None, stay.track.reason)


def _once(stay: _Stay, kind: Seen, name: str | None, reason: str) -> Report | None:
    if (kind, name) in stay.told:
        return None
    stay.told.add((kind, name))
    return Report(kind, name, reason, stay.track)
