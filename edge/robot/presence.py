"""Who has entered, been named and left."""

from dataclasses import dataclass
from math import inf

from edge.limits import TRACK_MEMORY_S
from edge.results import Track
from edge.robot.reports import Entered, Event, Identified, Left, Withdrawn
from edge.tracking.visit import Visit

LATE_S = 0.5  # A frame that would bring a track back may still be on its way.
COVERED_S = TRACK_MEMORY_S  # A covered face keeps its name in events as long as a hidden one does.


@dataclass
class _Present:
    seen_s: float
    named: tuple[int, str] | None = None
    doubted_s: float = inf  # Since when.


class Presence:
    """For one camera. A track's events are Entered, Identified and Withdrawn in turn, and Left."""

    def __init__(self) -> None:
        self._present: dict[int, _Present] = {}

    def see(self, track: Track, visit: Visit, captured_s: float) -> list[Event]:
        events = list[Event]()
        if track.id not in self._present:
            self._present[track.id] = _Present(captured_s)
            events.append(Entered(track.id, captured_s, track.camera))
        present = self._present[track.id]
        present.seen_s = captured_s
        present.doubted_s = min(present.doubted_s, captured_s) if visit.doubted else inf
        if visit.doubted and captured_s - present.doubted_s < COVERED_S:
            return events
        person = visit.verdict.person if track.name else None
        named = (person.id, person.name) if person else None
        if present.named and named != present.named:
            events.append(Withdrawn(track.id, captured_s, present.named[1], track.reason))
        if person and named != present.named:
            events.append(Identified(track.id, captured_s, person.name, person.id, track.score))
        present.named = named
        return events

    def departures(self, now_s: float, *, own_frame: bool) -> list[Event]:
        """Those whom the tracker has given up too, so that an occlusion is no departure."""
        # Time that runs backwards belongs to another clip, unless it is another camera's.
        earliest_s, latest_s = (0, TRACK_MEMORY_S) if own_frame else (-inf, TRACK_MEMORY_S + LATE_S)
        gone = {
            track_id: present.named
            for track_id, present in self._present.items()
            if not earliest_s <= now_s - present.seen_s < latest_s
        }
        for track_id in gone:
            del self._present[track_id]
        return [Left(track_id, now_s, named and named[1]) for track_id, named in gone.items()]
