"""Takes a few pictures of each face that a camera follows, and stores them once it has left."""

import logging
import math
import queue
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from edge import limits
from edge.errors import FacespanError
from edge.finding.face import Box
from edge.results import Track
from firmware_host.formats.previews import as_jpeg, shrunk
from firmware_host.pacing import Budget
from firmware_host.service.station import View
from firmware_host.sources.frame import Pixels
from firmware_host.visits.store import VisitStore

_log = logging.getLogger(__name__)
_FIRST_GAP_S = 0.3
_PICTURE_WIDTHS = 2.0  # of the face: room for the whole head, as enrolment wants
_MOST_SIDE = 256
_MOST_FOLLOWED = 8
_TIDY_S = 60.0


@dataclass
class _Following:
    removals: int
    track: Track
    seen_s: float = 0.0
    taken_s: float = -math.inf
    gap_s: float = _FIRST_GAP_S
    views: list[Pixels] = field(default_factory=list)


class VisitKeeper:
    """`see` is for the main loop, and only hands over. The work is done on a thread of its own."""

    def __init__(self, store: VisitStore) -> None:
        self._store = store
        self._seen: queue.Queue[View | None] = queue.Queue(4)
        self._following: dict[int, _Following] = {}
        self._budget = Budget(*limits.VISITS_WRITTEN)
        self._thread = threading.Thread(target=self._keep, name="visits", daemon=True)
        self._fault = ""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            self._seen.put(None)
            self._thread.join()

    def see(self, view: View) -> None:
        if view.tracks and self._store.days:
            with suppress(queue.Full):
                self._seen.put_nowait(view)

    def _keep(self) -> None:
        tidied_s, seen = -math.inf, None
        is_running = True
        while True:
            now_s = time.monotonic()
            try:
                if now_s - tidied_s >= _TIDY_S:
                    tidied_s = now_s
                    self._store.recent()
                if seen:
                    self._follow(seen, now_s)
                self._store_those_gone(now_s if is_running else math.inf)
            except (FacespanError, OSError) as error:
                if self._fault != str(error):
                    _log.warning("%s", error)
                self._fault = str(error)
            if not is_running:
                return
            try:
                seen = self._seen.get(timeout=0.5 if self._following else _TIDY_S)
                is_running = seen is not None
            except queue.Empty:
                seen = None

    def _follow(self, view: View, now_s: float) -> None:
        for track in view.tracks:
            if track.id not in self._following and len(self._following) < _MOST_FOLLOWED:
                self._following[track.id] = _Following(self._store.removals(), track)
            if (visit := self._following.get(track.id)) is None:
                continue
            # A name is withheld from a face that is covered or turning away, as when it leaves.
            if track.name or track.live is False or not visit.track.name:
                visit.track = visit.track if visit.track.live is False else track
            visit.seen_s = now_s
            if now_s - visit.taken_s >= visit.gap_s:
                if len(visit.views) == limits.MAX_VIEWS_A_VISIT:  # so that they span the visit
                    visit.views, visit.gap_s = visit.views[1::2], 2 * visit.gap_s
                visit.views.append(_head(view.image, track.box))
                visit.taken_s = now_s

    def _store_those_gone(self, now_s: float) -> None:
        for track_id, visit in list(self._following.items()):
            if now_s - visit.seen_s >= limits.TRACK_MEMORY_S:
                del self._following[track_id]
                if self._budget.spend(time.monotonic()):
                    views = [as_jpeg(view, quality=90) for view in visit.views]
                    self._store.add(visit.removals, visit.track, views)


def _head(image: Pixels, box: Box) -> Pixels:
    """It stops at the picture's edge, so that enrolment still sees when a face is cut off."""
    x, y, width, height = box
    reach = _PICTURE_WIDTHS * width / 2
    left, top = max(int(x + width / 2 - reach), 0), max(int(y + height / 2 - reach), 0)
    head = image[top : int(y + height / 2 + reach) + 1, left : int(x + width / 2 + reach) + 1]
    return shrunk(head if head.size else image, _MOST_SIDE).copy()
