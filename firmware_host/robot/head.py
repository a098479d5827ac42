"""A robot's head: where each face is, what has happened, and names learnt on the spot."""

import math
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from numbers import Integral, Real

import numpy as np

from edge import limits
from edge.camera import PLAIN_CAMERA, Camera
from edge.deciding.snapshot import Snapshot
from edge.enrolling.enrol import enrol, refused
from edge.enrolling.subject import RefusalError
from edge.errors import FacespanError, UsageError
from edge.gallery.gallery import Gallery
from edge.gallery.names import clean_name
from edge.gallery.records import Person
from edge.model import Model
from edge.results import Enrolment, Reason
from edge.robot.learning import Learning, Take
from edge.robot.reports import Enrolled, Event, NotEnrolled, Report
from edge.robot.targets import Targets
from edge.tracking.tracker import Scene


def checked_time_s(what: str, time_s: float) -> float:
    if not isinstance(time_s, Real) or not math.isfinite(time_s):
        raise UsageError(f"{what} must be a finite number of seconds, not {time_s!r}")
    return float(time_s)


class Head:
    """Made by `Recognizer.head`. Threads may share it, and each event is returned once."""

    def __init__(
        self,
        observe: Callable[..., Scene],
        cameras: Mapping[str, Camera],
        model: Model,
        gallery: Gallery,
        snapshot: Callable[[], Snapshot],
        clock: Callable[[], float],
        *,
        in_background: bool,
    ) -> None:
        self._observe, self._model, self._gallery = observe, model, gallery
        self._snapshot, self._clock, self._in_background = snapshot, clock, in_background
        self._cameras, self._targets = cameras, dict[str, Targets]()
        self._learning = Learning()
        self._storing: list[tuple[int, Future[Enrolment]]] = []
        self._events: list[Event] = []
        self._now_s = 0.0  # Of the latest frame, or call of `events`.
        self._worker = ThreadPoolExecutor(1, "enrol")
        self._lock, self._is_closed = threading.Lock(), False

    def see(self, frame: np.ndarray, captured_s: float, *, camera: str = "") -> Report:
        """Use this instead of `Recognizer.process`. All cameras' frames are on one clock."""
        scene = self._observe(frame, captured_s, camera=camera)
        captured_s = float(captured_s)
        with self._lock:
            if self._is_closed:
                raise UsageError("this head is closed, or a later call of head() has replaced it")
            if camera not in self._targets:
                mounting = self._cameras.get(camera, PLAIN_CAMERA)
                self._targets[camera] = Targets(camera, mounting, self._learning)
            self._learning.see(scene)
            targets, events = self._targets[camera].see(scene, captured_s)
            self._events += events
            events = self._advance(captured_s)
        age_ms = 1000 * (self._clock() - captured_s)
        return Report(camera, captured_s, age_ms, tuple(targets), tuple(events))

    def events(self, now_s: float | None = None) -> list[Event]:
        """For when no frames come: tracks still leave, and enrolments still end."""
        now_s = checked_time_s("now_s", self._clock() if now_s is None else now_s)
        with self._lock:
            return self._advance(now_s)

    def enroll(self, track_id: int, name: str) -> None:
        """Returns at once. Exactly one `Enrolled` or `NotEnrolled` event follows."""
        name = clean_name(name)
        if not isinstance(track_id, Integral):
            raise UsageError(f"a track is given by its id, not by a {type(track_id).__name__}")
        with self._lock:
            try:
                self._gallery.roster().require_no_rights(name)
                self._require_room(track_id)
                self._learning.begin(track_id, name)
            except (RefusalError, FacespanError) as refusal:
                self._events.append(NotEnrolled(track_id, self._now_s, refused(name, refusal)))

    def forget(self, name: str) -> Person:
        """Erase a person. Raises `DoorRightsError` for anyone who has door rights."""
        with self._lock:
            self._cancel(clean_name(name))
        self.wait()  # Or an enrolment under way would bring them back.
        return self._gallery.remove(name, spare_rights=True)

    def people(self) -> list[Person]:
        return self._gallery.people()

    def wait(self) -> None:
        """Until every enrolment that has its views is stored."""
        wait([future for _, future in self._storing])

    def close(self) -> None:
        """Drop every crop, and finish the enrolments that have their views."""
        with self._lock:
            self._is_closed = True
            self._cancel(None)
            self._learning.drop_albums()
        self._worker.shutdown()

    def _require_room(self, track_id: int) -> None:
        if self._learning.gathering(track_id) is not None or track_id in dict(self._storing):
            raise RefusalError(Reason.BUSY, f"track {track_id} is being enrolled already")
        if len(self._learning) + len(self._storing) >= limits.MAX_ENROLMENTS_UNDER_WAY:
            raise RefusalError(
                Reason.BUSY, f"{limits.MAX_ENROLMENTS_UNDER_WAY} tracks are being enrolled already"
            )

    def _cancel(self, name: str | None) -> None:
        for take in self._learning.cancel(name):
            refusal = RefusalError(Reason.CANCELLED, "the enrolment was cancelled")
            self._events.append(
                NotEnrolled(take.track_id, self._now_s, refused(take.name, refusal))
            )

    def _advance(self, now_s: float) -> list[Event]:
        events, self._events, self._now_s = self._events, [], now_s
        for targets in self._targets.values():
            events += targets.presence.departures(now_s, own_frame=False)
        progress, takes = self._learning.advance(now_s)
        events += progress
        self._storing += [(take.track_id, self._worker.submit(self._store, take)) for take in takes]
        if takes and not self._in_background:
            self.wait()
        while self._storing and self._storing[0][1].done():
            track_id, future = self._storing.pop(0)
            outcome = Enrolled if future.result().enrolled else NotEnrolled
            events.append(outcome(track_id, now_s, future.result()))
        return events

    def _store(self, take: Take) -> Enrolment:
        subject = partial(take.subject, self._model)
        try:
            return enrol(
                self._model, self._gallery, self._snapshot, take.name, subject, spare_rights=True
            )
        except FacespanError as error:
            return refused(take.name, error)
