"""Watch mode: tells a controller who is there. It can never grant."""

import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Protocol

from edge.errors import LinkError
from edge.results import Track
from firmware_host.links.serial_link import SerialLink
from firmware_host.service.mode import Mode
from firmware_host.sources.frame import Frame
from firmware_host.watch.reporting import SerialReporter


class Link(Protocol):
    @property
    def connected(self) -> bool: ...


class TellingMode(Mode, ABC):
    """A mode whose serial link, if it has one, only says who is there."""

    _link: Link | None = None

    def links(self) -> dict[str, bool]:
        return {"serial": self._link.connected} if self._link else {}

    def test_output(self) -> str:
        if self._link is None:
            return super().test_output()
        if not self._link.connected:
            raise LinkError("the serial port is down; check its cable")
        self._ask_for_sync()
        return "A SYNC line goes to the controller, and then a line for each face in view."

    @abstractmethod
    def _ask_for_sync(self) -> None: ...


class WatchMode(TellingMode):
    _link: SerialLink | None = None
    _reporter: SerialReporter | None = None

    def open(self, stack: ExitStack) -> None:
        serial = self.service.settings.serial
        if serial.port is not None:
            link = SerialLink(serial.port, serial.baud, patient=self.service.patient)
            self._link = stack.enter_context(link)
            self._reporter = reporter = SerialReporter(link)
            stack.callback(lambda: reporter.see_off(time.monotonic(), everyone=True))

    def act(self, camera: str, frame: Frame, tracks: list[Track]) -> None:
        if self._reporter:
            self._reporter.see(tracks, frame.captured_s)

    def tick(self, now_s: float) -> None:
        if self._reporter and self._link:
            if self._link.connected:
                self._reporter.see([], now_s)  # a SYNC that is due waits for no camera
            self._reporter.see_off(now_s)

    def _ask_for_sync(self) -> None:
        if self._link:
            self._link.lapses += 1
