"""Robot mode in the service. It opens no door link and reads no key, so it can never grant."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from edge.results import Track
from firmware_host.recording.tape import Tape
from firmware_host.recording.video import marks_of
from firmware_host.robot.link import RobotLink
from firmware_host.robot.news import News
from firmware_host.robot.robot import COMMANDS, Robot
from firmware_host.robot.throttle import Throttle, cpu_s
from firmware_host.robot.wire import Wire
from firmware_host.sources.camera_feed import CameraFeed
from firmware_host.sources.frame import Frame
from firmware_host.watch.mode import TellingMode


class RobotMode(TellingMode):
    parallel = False
    _link: RobotLink | None = None
    _throttle: Throttle | None = None
    _wants_sync = False

    def open(self, stack: ExitStack) -> None:
        service, settings = self.service, self.service.settings
        if settings.serial.port is not None:
            link = RobotLink(settings.serial.port, settings.serial.baud, patient=service.patient)
            self._link = stack.enter_context(link)
        if settings.robot.cpu_percent is not None:
            self._throttle = Throttle(settings.robot.cpu_percent, self._cpu_s)
        self._wire, self._tape = Wire(list(settings.cameras)), Tape(service, stack)
        head = service.recognizer.head(in_background=not self._tape.is_recording)
        self._robot = Robot(head, settings.robot.report_hz, self._tell)
        stack.callback(self._finish)

    def look(self, camera: str, frame: Frame) -> list[Track]:
        if self._throttle:
            self._throttle.note_frame(time.monotonic())
        if self._robot.paused:
            return []
        self._sync()
        self._tape.before_frame()
        report = self._robot.see(camera, frame)
        self._tape.frame(camera, frame, marks_of(report.targets), report.age_ms)
        return list(report.targets)

    def tick(self, now_s: float) -> None:
        self._sync()
        for command in self._link.heard() if self._link else ():
            if command.kind in COMMANDS:  # Other lines may hold a door's key.
                self._tape.command(command, now_s)
                self._robot.obey(command, now_s)
        self._tape.tick(now_s)
        self._robot.tick(now_s)

    def rest_s(self, now_s: float) -> float:
        return self._throttle.rest_s(now_s) if self._throttle else 0.0

    def _ask_for_sync(self) -> None:
        self._wants_sync = True

    def _sync(self) -> None:
        """Between steps, since a state told in the middle of one would repeat its events."""
        if self._link:
            with self._link.outbox() as outbox:
                if outbox.lapsed or self._wants_sync:
                    self._wants_sync = False
                    self._wire.post(outbox, self._robot.state(time.monotonic()))

    def _tell(self, batch: Sequence[News]) -> None:
        if self._link and batch:  # First, so that a slow terminal cannot hold them up.
            with self._link.outbox() as outbox:
                self._wire.post(outbox, batch)
        for item in batch:
            self.service.robot_news.publish(item)

    def _finish(self) -> None:
        self._tape.tick(now_s := time.monotonic())
        self._robot.tick(now_s)
        self._robot.finish(now_s)

    def _cpu_s(self) -> float:
        feeds = [station.feed for station in self.service.stations.values()]
        return cpu_s(feed.pid for feed in feeds if isinstance(feed, CameraFeed) and feed.pid)
