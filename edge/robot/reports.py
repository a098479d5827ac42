"""What a robot's head tells its caller."""

from dataclasses import dataclass
from typing import ClassVar

from edge.results import Enrolment, Track


@dataclass(frozen=True, kw_only=True)
class Target(Track):
    """A track, with where the face is and where it looks. Angles grow rightwards and upwards."""

    bearing_deg: float  # From the camera's axis.
    elevation_deg: float
    distance_m: float
    yaw_deg: float  # From facing the camera. The picture's right is the person's own left.
    pitch_deg: float
    primary: bool
    hint: str | None  # The stable word for `prompt`.
    points: tuple[tuple[float, float], ...]  # Eyes, nose tip and mouth corners.


@dataclass(frozen=True)
class Event:
    kind: ClassVar[str]
    track_id: int
    at_s: float  # On the frames' clock.


@dataclass(frozen=True)
class Entered(Event):
    kind = "entered"
    camera: str


@dataclass(frozen=True)
class Identified(Event):
    kind = "identified"
    name: str
    person_id: int
    score: float


@dataclass(frozen=True)
class Withdrawn(Event):
    """The track no longer has the name that it was given."""

    kind = "withdrawn"
    name: str
    reason: str


@dataclass(frozen=True)
class Left(Event):
    kind = "left"
    name: str | None


@dataclass(frozen=True)
class Enrolling(Event):
    kind = "enrolling"
    name: str
    views: int
    wanted: int


@dataclass(frozen=True)
class Enrolled(Event):
    kind = "enrolled"
    enrolment: Enrolment


@dataclass(frozen=True)
class NotEnrolled(Event):
    kind = "not_enrolled"
    enrolment: Enrolment


@dataclass(frozen=True)
class Report:
    """One camera's frame, and all that has happened since the last report."""

    camera: str
    captured_s: float
    age_ms: float  # From the frame's capture to this report.
    targets: tuple[Target, ...]
    events: tuple[Event, ...]

    @property
    def primary(self) -> Target | None:
        """None also while the primary target is briefly hidden."""
        return next((target for target in self.targets if target.primary), None)
