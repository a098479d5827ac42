"""The one path from frames to names, for programs and for the commands."""

import copy
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np

from edge import limits
from edge.camera import PLAIN_CAMERA, Camera
from edge.deciding.snapshot import Snapshot
from edge.enrolling.enrol import enrol
from edge.enrolling.subject import Candidate, candidates_in, subject_of
from edge.errors import FrameError, UsageError
from edge.finding.face import TEMPLATE, Face
from edge.finding.finder import Finder
from edge.gallery.names import clean_name
from edge.gallery.records import Person
from edge.liveness.passive import Liveness
from edge.model import Model
from edge.picture import Picture
from edge.planning.enrolled import EnrolledPoses
from edge.planning.planner import Planner
from edge.planning.pose import pose_of
from edge.results import Enrolment, Track
from edge.tracking.cameras import Cameras
from edge.tracking.rig import Rig
from edge.tracking.tracker import Scene, Tools, Tracker
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.home import default_home
from firmware_host.recognition.packs import open_pack
from firmware_host.recognition.snapshots import Snapshots
from firmware_host.recognition.workers import Workers
from firmware_host.robot.head import Head, checked_time_s


class Recognizer:
    """Enrols people in a home folder, and names them in frames.

    Frames are BGR or grey uint8 arrays. Threads may share one recogniser, and different cameras
    then run at once. Changes that other processes make to the home apply from the next frame.

    `stranger_rate` is the share of strangers' visits that may be given a name. `liveness` turns
    on the passive check, which fills in `Track.live` and takes the name from a spoof.
    Each of the `rigs` lists cameras that look at the same people, and pool their views of each.
    `threads` share out the faces of one frame, with no change to any result.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        pack: str | os.PathLike[str] | None = None,
        stranger_rate: float = 1e-3,
        liveness: bool = False,
        cameras: Mapping[str, Camera] | None = None,
        rigs: Iterable[Iterable[str]] = (),
        threads: int = 1,
    ) -> None:
        low, high = limits.MIN_STRANGER_RATE, limits.MAX_STRANGER_RATE
        if not low <= stranger_rate <= high:
            raise UsageError(f"the stranger rate must be from {low} to {high}, not {stranger_rate}")
        self._mountings = dict(cameras or {})
        if not all(isinstance(camera, Camera) for camera in self._mountings.values()):
            raise UsageError("cameras must map each camera's name to a facespan.Camera")
        self._head: Head | None = None
        home = default_home() if home is None else Path(home)
        self._pack = open_pack(home, pack)
        self._model = Model(self._pack)
        self._workers = Workers(threads)
        passive = Liveness() if liveness else None
        tools = Tools(self._model, passive, itertools.count(1), self._workers.spread)
        zones = {name: camera.zone for name, camera in self._mountings.items()}
        self._cameras = Cameras(tools, zones, rigs)
        self._gallery = AuditedGallery(home)
        self._snapshots = Snapshots(self._model, self._gallery, stranger_rate)
        self._planner = Planner(EnrolledPoses(self._gallery))
        self._rig_turns: dict[Rig, threading.RLock] = {}
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Safe to call twice."""
        if self._head:
            self._head.close()
        with self._turn:
            self._gallery.close()
        self._workers.close()

    def process(self, frame: np.ndarray, captured_s: float, *, camera: str = "") -> list[Track]:
        """The faces in a frame. `captured_s` is on any steady clock; a long gap ends tracks."""
        with self._turn_of(camera):
            return self.observe(frame, captured_s, camera=camera).tracks(camera)

    def observe(self, frame: np.ndarray, captured_s: float, *, camera: str = "") -> Scene:
        """`process` with the evidence attached, for the door's rules. No part of the stable API."""
        captured_s = checked_time_s("captured_s", captured_s)
        picture = Picture(self._mountings.get(camera, PLAIN_CAMERA).upright(frame))
        with self._turn_of(camera) as tracker:
            with self._turn:
                snapshot = self._snapshots.current()
            scene = tracker.process(picture, captured_s, snapshot)
            for visit in scene.visits:
                visit.hint = None if visit.live is False else self._planner.hint(scene, visit)
            return scene

    @contextmanager
    def _turn_of(self, camera: str) -> Iterator[Tracker]:
        """Cameras of one rig take turns, and all others run at once."""
        with self._turn:
            tracker = self._cameras.tracker(camera)
            turn = self._rig_turns.setdefault(tracker.rig, threading.RLock())
        with turn:
            yield tracker

    def head(
        self, *, clock: Callable[[], float] = time.monotonic, in_background: bool = True
    ) -> Head:
        """A robot's view of the same faces. `clock` is the one that `captured_s` is on.

        A recogniser has one head at a time. Without `in_background`, storing a face holds up a
        frame, and the same calls then always give the same events.
        """
        if self._head:
            self._head.close()
        self._head = Head(
            self.observe,
            self._mountings,
            self._model,
            self._gallery,
            self._enrolled,
            clock,
            in_background=in_background,
        )
        return self._head

    def end_tracks(self) -> None:
        """Forget every face being followed, as between unrelated clips."""
        with self._turn:
            self._cameras.clear()
            self._rig_turns.clear()

    def detect(self, image: np.ndarray) -> list[Face]:
        """The faces in one image, from left to right, with their pupils and nostrils."""
        grey = Picture(image).level(0)
        return self._model.finder.find(grey)

    def enroll(
        self, name: str, frames: Iterable[np.ndarray], *, face: int | None = None
    ) -> Enrolment:
        """Add a take of one person. Poor material is refused in the result, not by an exception.

        Where a frame shows several faces, `face` chooses one, counted from 1 at the left.
        """
        name = clean_name(name)
        if face is not None and not (isinstance(face, Integral) and face >= 1):
            raise UsageError(f"face counts from 1 at the left, so it cannot be {face!r}")
        if isinstance(frames, np.ndarray) and (
            frames.ndim == 2 or frames.shape[2:] in ((3,), (4,))
        ):
            raise FrameError("enroll takes several frames; put a single one in a list")

        def subject() -> list[Candidate]:
            # A finder keeps megabytes for each size of picture, so photos get a passing one.
            model = copy.copy(self._model)
            model.finder = Finder(self._pack)
            return subject_of(candidates_in(model, frames, face), model)

        return enrol(self._model, self._gallery, self._enrolled, name, subject)

    def _enrolled(self) -> Snapshot:
        with self._turn:
            return self._snapshots.current(relearn=False)

    def people(self) -> list[Person]:
        return self._gallery.people()

    def rename(self, name: str, new_name: str) -> None:
        self._gallery.rename(name, new_name)

    def remove(self, name: str) -> None:
        """Erase a person. No later frame is given their name."""
        self._gallery.remove(name)

    def warm_up(self) -> None:
        """Compile or load every kernel and read the gallery, so that the first face is not late."""
        noise = np.random.default_rng(0).integers(0, 256, (112, 112), np.uint8)
        picture, face = Picture(noise), Face(TEMPLATE[[0, 1, 2, 3, 4, 2, 2]], 1.0)
        with self._turn:
            self._model.finder.follow(picture, face.placement)
            method, vector = self._model.method, self._model.view(picture, face).vector
            pose_of(picture, face)
            views = method.new_input()
            views.add(vector)
            matcher = method.matcher(method.constraints, [views.basis])
            matcher.best_two(views.basis)
            matcher.scores(views.basis)
            self._snapshots.current()
