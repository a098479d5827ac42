"""What the loop asks of a mode, and what a mode may ask of the recogniser."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from edge.errors import UsageError

if TYPE_CHECKING:
    from edge.door.door import Decision
    from edge.gallery.records import Person
    from edge.results import Enrolment, Track
    from edge.tracking.tracker import Scene
    from firmware_host.robot.head import Head
    from firmware_host.service.service import Service
    from firmware_host.sources.frame import Frame, Pixels


class Recognizer(Protocol):
    """`facespan.Recognizer`, which lies above this package and is passed in."""

    def observe(self, frame: Pixels, captured_s: float, *, camera: str = "") -> Scene: ...
    def process(self, frame: Pixels, captured_s: float, *, camera: str = "") -> list[Track]: ...
    def enroll(
        self, name: str, frames: Iterable[Pixels], *, face: int | None = None
    ) -> Enrolment: ...
    def head(self, *, in_background: bool = True) -> Head: ...
    def people(self) -> list[Person]: ...
    def rename(self, name: str, new_name: str) -> None: ...
    def remove(self, name: str) -> None: ...
    def close(self) -> None: ...


class DoorDecision(NamedTuple):
    decision: Decision
    camera: str
    live: bool | None  # the passive check's finding on the face at the door


class Mode:
    """Lives until the service stops, or a reload changes more than its parts and sources.

    All but `look`, `links` and `test_output` are called on the loop's thread.
    """

    parallel = True  # whether several cameras may `look` at once, each on a thread of its own

    def __init__(self, service: Service) -> None:
        self.service = service
        self.scenes: dict[str, Scene] = {}  # each camera's last, until its next `look`

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.open(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def open(self, stack: ExitStack) -> None:
        """Open the mode's links on `stack`."""

    def look(self, camera: str, frame: Frame) -> list[Track]:
        """The slow work on a frame, which is as its camera delivered it."""
        scene = self.service.recognizer.observe(frame.image, frame.captured_s, camera=camera)
        self.scenes[camera] = scene
        return scene.tracks(camera)

    def act(self, camera: str, frame: Frame, tracks: list[Track]) -> None:
        """Follows each `look`, before the next of that camera."""

    def tick(self, now_s: float) -> None:
        """Called after every frame, and at least ten times a second without any."""

    def rest_s(self, now_s: float) -> float:
        """For how long no frame is wanted."""
        return 0.0

    def links(self) -> dict[str, bool]:
        """Whether each link is up."""
        return {}

    def faults(self) -> list[str]:
        """What else keeps the mode from its job. No names."""
        return []

    def test_output(self) -> str:
        """Work the output once, and say what to look for."""
        raise UsageError("no output is set up: give a port under [serial]")
