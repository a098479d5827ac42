"""Face recognition by subspaces and canonical angles. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.camera import Camera, Lens
    from edge.errors import FacespanError
    from edge.finding.face import Face
    from edge.gallery.records import Person
    from edge.results import Enrolment, Track
    from edge.robot.reports import (
        Enrolled,
        Enrolling,
        Entered,
        Event,
        Identified,
        Left,
        NotEnrolled,
        Report,
        Target,
        Withdrawn,
    )
    from facespan.recognizer import Recognizer
    from firmware_host.robot.head import Head

__all__ = [
    "Camera",
    "Enrolled",
    "Enrolling",
    "Enrolment",
    "Entered",
    "Event",
    "Face",
    "FacespanError",
    "Head",
    "Identified",
    "Left",
    "Lens",
    "NotEnrolled",
    "Person",
    "Recognizer",
    "Report",
    "Target",
    "Track",
    "Withdrawn",
]

_MODULES = {
    "Camera": "edge.camera",
    "Enrolled": "edge.robot.reports",
    "Enrolling": "edge.robot.reports",
    "Enrolment": "edge.results",
    "Entered": "edge.robot.reports",
    "Event": "edge.robot.reports",
    "Face": "edge.finding.face",
    "FacespanError": "edge.errors",
    "Head": "firmware_host.robot.head",
    "Identified": "edge.robot.reports",
    "Left": "edge.robot.reports",
    "Lens": "edge.camera",
    "NotEnrolled": "edge.robot.reports",
    "Person": "edge.gallery.records",
    "Recognizer": "facespan.recognizer",
    "Report": "edge.robot.reports",
    "Target": "edge.robot.reports",
    "Track": "edge.results",
    "Withdrawn": "edge.robot.reports",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `facespan --help` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module 'facespan' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
