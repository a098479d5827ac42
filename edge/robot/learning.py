"""Gathers views of the tracks that have been given a name, until each is ready to store."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

from edge import limits
from edge.enrolling.subject import Candidate, RefusalError
from edge.model import Model
from edge.results import Reason
from edge.robot.album import WANTED_VIEWS, Album, changed_person
from edge.robot.reports import Enrolling, Event
from edge.tracking.tracker import Scene

GATHERING_S = 4.0  # Then what there is has to do.
IN_VIEW_S = 0.5


class Take(NamedTuple):
    track_id: int
    name: str
    album: Album
    in_doubt: bool

    def subject(self, model: Model) -> list[Candidate]:
        if self.in_doubt:
            raise changed_person()
        return self.album.subject(model)


@dataclass
class _Request:
    name: str
    album: Album
    since_s: float | None = None
    told_views: int | None = None
    in_doubt: bool = False  # The face in view when the name came may not be the album's.


class Learning:
    def __init__(self) -> None:
        self._albums: dict[int, Album] = {}  # The most recently seen is last.
        self._requests: dict[int, _Request] = {}

    def __len__(self) -> int:
        return len(self._requests)

    def gathering(self, track_id: int) -> Album | None:
        """The track's album, if it has been given a name and more views are awaited."""
        return self._requests[track_id].album if track_id in self._requests else None

    def see(self, scene: Scene) -> None:
        for visit in scene.visits:
            album = self._albums[visit.id] = self._album_of(visit.id)
            album.see(scene.picture, visit)
        while len(self._albums) > limits.MAX_ENROLLABLE_TRACKS:
            del self._albums[next(iter(self._albums))]

    def begin(self, track_id: int, name: str) -> None:
        if track_id not in self._albums:
            raise RefusalError(
                Reason.NO_TRACK,
                f"track {track_id} has not been seen in the last {limits.ENROLLABLE_S:.0f} s",
            )
        self._requests[track_id] = _Request(name, self._albums[track_id])

    def cancel(self, name: str | None = None) -> list[Take]:
        """The requests for one name, or all."""
        chosen = [who for who, request in self._requests.items() if name in (None, request.name)]
        return [self._end(track_id) for track_id in chosen]

    def drop_albums(self) -> None:
        self._albums.clear()

    def advance(self, now_s: float) -> tuple[list[Event], list[Take]]:
        """Progress to report, and the takes that will get no better."""
        kept_s = limits.TRACK_MEMORY_S + limits.ENROLLABLE_S
        self._albums = {
            who: album for who, album in self._albums.items() if abs(now_s - album.seen_s) <= kept_s
        }
        events, takes = list[Event](), []
        for track_id, request in list(self._requests.items()):
            views = min(len(request.album), WANTED_VIEWS)
            if request.since_s is None:
                request.since_s = now_s
                request.in_doubt = now_s - request.album.seen_s < IN_VIEW_S
            request.in_doubt &= request.album.doubted
            if views != request.told_views:
                request.told_views = views
                events.append(Enrolling(track_id, now_s, request.name, views, WANTED_VIEWS))
            has_left = now_s - request.album.seen_s >= limits.TRACK_MEMORY_S
            is_ready = views == WANTED_VIEWS and not request.in_doubt
            if is_ready or has_left or abs(now_s - request.since_s) >= GATHERING_S:
                takes.append(self._end(track_id))
        return events, takes

    def _album_of(self, track_id: int) -> Album:
        return self._albums.pop(track_id) if track_id in self._albums else Album()

    def _end(self, track_id: int) -> Take:
        request = self._requests.pop(track_id)
        return Take(track_id, request.name, copy.copy(request.album), request.in_doubt)
