"""The running service as its modes and parts see it. Any thread may use it."""

import queue
import time
from contextlib import suppress
from pathlib import Path

from edge import limits
from edge.door.lockout import Lockout
from edge.door.messages import LinkEvent
from edge.errors import FacespanError, SourceError, UsageError
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.service.health import HOT_C, Health, temperature_c
from firmware_host.service.mode import DoorDecision, Mode, Recognizer
from firmware_host.service.settings import Settings
from firmware_host.service.station import Station, View
from firmware_host.service.topic import Topic
from firmware_host.sources.frame import Frame, Frames
from firmware_host.watch.reporting import Sighting

News = Sighting | DoorDecision | LinkEvent


class Service:
    """A reload may replace `settings` and `recognizer`, so fetch them at each use.

    `news` and `views` call their listeners on the loop's thread.
    """

    recognizer: Recognizer
    record: Path | None = None  # these two are written by the first mode that opens
    show: Path | None = None
    has_taped = False

    def __init__(self, home: Path, settings: Settings, gallery: AuditedGallery) -> None:
        self.home, self.settings, self.gallery = home, settings, gallery
        self.news = Topic[News]()
        self.robot_news = Topic[dict[str, object]]()
        self.views = Topic[View]()
        self.mode: Mode | None = None  # for a moment, during a reload
        self.stations: dict[str, Station] = {}  # replaced, never changed
        self.lockout = Lockout()  # the door's, kept here so that no reload ends it
        self._started_s = time.monotonic()
        self._links: dict[str, bool] = {}
        self._faults: dict[str, str | None] = {}

    @property
    def patient(self) -> bool:
        """Whether to wait for a missing port. A run of files alone would be over by then."""
        return any(camera.live for camera in self.settings.cameras.values())

    def view(self, camera: str) -> View | None:
        """The newest, or None while the camera is down."""
        return self._station(camera).view

    def frames(self, camera: str, seconds: float) -> Frames:
        """The camera's new frames, upright, for `seconds` from the first. Some may be skipped."""
        station, end_s = self._station(camera), None
        waiting: queue.Queue[View] = queue.Queue(2)

        def offer(view: View) -> None:
            if view.camera == camera:
                with suppress(queue.Full):
                    waiting.put_nowait(view)

        with self.views.subscribe(offer), station.at_full_rate():
            while end_s is None or time.monotonic() < end_s:
                try:
                    view = waiting.get(not station.fault, limits.CAMERA_TIMEOUT_S)
                except queue.Empty:
                    silence = f"{station.settings.label}: the camera sends no frames"
                    raise SourceError(station.fault or silence) from None
                end_s = end_s or time.monotonic() + min(seconds, limits.MAX_SAMPLE_S)
                yield Frame(view.image, view.captured_s)

    def test_output(self) -> str:
        """Work the output once, and say what to look for. A door really unlocks."""
        if (mode := self.mode) is None:
            raise UsageError("the service is reloading; try again")
        return mode.test_output()

    def set_link(self, part: str, up: bool) -> None:
        self._links[part] = up

    def set_fault(self, part: str, fault: str | None) -> None:
        self._faults[part] = fault

    def forget(self, part: str) -> None:
        """A part that has closed is neither up nor down."""
        self._links.pop(part, None)
        self._faults.pop(part, None)

    def health(self) -> Health:
        mode, heat_c, people = self.mode, temperature_c(), 0
        cameras = {name: station.health() for name, station in self.stations.items()}
        links = {**(mode.links() if mode else {}), **self._links.copy()}
        faults = [f"camera {name} is down: {c.fault}" for name, c in cameras.items() if c.fault]
        faults += [f"the {name} link is down" for name, up in links.items() if not up]
        faults += filter(None, self._faults.copy().values())
        try:
            people = len(self.gallery.roster().entries)
            faults += mode.faults() if mode else []
        except FacespanError as error:
            faults.append(str(error))
        if heat_c is not None and heat_c >= HOT_C:
            faults.append(f"the processor is over {HOT_C:g} °C and slows down; cool it")
        uptime_s = round(time.monotonic() - self._started_s, 1)
        return Health(
            not faults, self.settings.mode, uptime_s, people, heat_c, cameras, links, faults
        )

    def _station(self, camera: str) -> Station:
        stations = self.stations
        if camera not in stations:
            raise SourceError(f"there is no camera {camera!r}; choose from {', '.join(stations)}")
        return stations[camera]
