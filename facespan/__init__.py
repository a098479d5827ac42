"""Face recognition by subspaces and canonical angles. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.errors import FacespanError
    from edge.finding.face import Face
    from edge.gallery.records import Person
    from edge.results import Enrolment, Track
    from facespan.recognizer import Recognizer

__all__ = ["Enrolment", "Face", "FacespanError", "Person", "Recognizer", "Track"]

_MODULES = {
    "Enrolment": "edge.results",
    "Face": "edge.finding.face",
    "FacespanError": "edge.errors",
    "Person": "edge.gallery.records",
    "Recognizer": "facespan.recognizer",
    "Track": "edge.results",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `facespan --help` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module 'facespan' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
