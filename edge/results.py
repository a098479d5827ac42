"""What the recogniser tells its caller."""

from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    """Stable words. More may be added."""

    MATCH = "match"
    UNKNOWN = "unknown"
    AMBIGUOUS = "ambiguous"
    NEED_MORE_VIEWS = "need_more_views"
    NO_FACE = "no_face"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    TOO_SMALL = "too_small"
    BLURRED = "blurred"
    CUT_OFF = "cut_off"
    TURNED_AWAY = "turned_away"
    SEVERAL_FACES = "several_faces"
    DIFFERENT_PERSON = "different_person"
    SPOOF = "spoof"
    LIVENESS_UNPROVEN = "liveness_unproven"
    ENROLLED = "enrolled"
    NO_TRACK = "no_track"
    DOOR_RIGHTS = "door_rights"
    BUSY = "busy"
    CANCELLED = "cancelled"
    NOT_STORED = "not_stored"


@dataclass(frozen=True)
class Track:
    """One face in one frame. `name` is None unless `reason` is "match"."""

    id: int
    name: str | None
    score: float  # The best similarity with anyone enrolled, from 0 to 1.
    reason: str
    box: tuple[float, float, float, float]  # x, y, width, height
    frames: int
    prompt: str | None = None  # What the person could do to be recognised.
    camera: str = ""
    live: bool | None = None  # By the passive check, if it is on and has decided.


@dataclass(frozen=True)
class Enrolment:
    name: str
    enrolled: bool
    reason: str
    message: str
    advice: tuple[str, ...] = ()  # What a further take should add.
    views: int = 0  # Kept from this take.
    resembles: str | None = None  # Someone else enrolled whom this face matches.
