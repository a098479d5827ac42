"""Every camera's tracker, and the rigs that they form."""

from collections.abc import Iterable, Mapping

from edge.camera import WHOLE_PICTURE, Zone
from edge.errors import UsageError
from edge.limits import MAX_SOURCES
from edge.tracking.rig import Rig
from edge.tracking.tracker import Tools, Tracker


class Cameras:
    """One thread at a time may ask for trackers. Those of different rigs may then run at once."""

    def __init__(
        self, tools: Tools, zones: Mapping[str, Zone], rigs: Iterable[Iterable[str]]
    ) -> None:
        self._tools, self._zones, self._mates = tools, zones, _mates_in(rigs)
        self._trackers: dict[str, Tracker] = {}

    def tracker(self, camera: str) -> Tracker:
        """A camera in no rig has one to itself."""
        if camera not in self._trackers:
            if len(self._trackers) == MAX_SOURCES:
                raise UsageError(f"at most {MAX_SOURCES} cameras can be followed at once")
            mates = self._trackers.keys() & self._mates.get(camera, ())
            rig = self._trackers[mates.pop()].rig if mates else Rig(self._tools.model)
            zone = self._zones.get(camera, WHOLE_PICTURE)
            self._trackers[camera] = Tracker(camera, zone, rig, self._tools)
        return self._trackers[camera]

    def clear(self) -> None:
        self._trackers.clear()


def _mates_in(rigs: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    mates: dict[str, list[str]] = {}
    for rig in rigs if isinstance(rigs, Iterable) else [rigs]:
        cameras = list(rig) if isinstance(rig, Iterable) and not isinstance(rig, str) else []
        if not (2 <= len(cameras) <= MAX_SOURCES and all(isinstance(c, str) for c in cameras)):
            raise UsageError(
                f"a rig is a list of 2 to {MAX_SOURCES} cameras' names, "
                f'as in rigs=[["left", "right"]], not {rig!r:.80}'
            )
        for camera in cameras:
            if camera in mates:
                raise UsageError(f"the camera {camera!r} is listed twice among the rigs")
            mates[camera] = cameras
    return mates
