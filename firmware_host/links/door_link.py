"""What every door link does: one supervised thread, and one outcome for each grant."""

import logging
import os
import queue
import select
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from edge import limits
from edge.door.messages import Grant, Happening, LinkEvent, Signal
from edge.errors import cause_of
from firmware_host.links.port import FIRST_RETRY_S, LONGEST_RETRY_S, Port
from firmware_host.pacing import Backoff

Report = Callable[[LinkEvent], None]

_log = logging.getLogger(__name__)


class DoorLink(ABC):
    """Entering opens the device or raises `LinkError`; later faults are reported and outlived.

    `report` is called in order on a thread of its own, so a slow one delays no heartbeat and keeps
    no relay on. All times are `time.monotonic()`. Subclasses' hooks run under one lock.
    """

    name: str
    patient = False  # whether a device that will not open at the start is outlived too

    def __init__(self, report: Report) -> None:
        self.up = False
        self.tampered = False
        self._report = report
        self._signal = Signal.IDLE
        self._pending: Grant | None = None
        self._deadline_s = 0.0  # of the pending grant
        self._port: Port | None = None  # its input wakes the thread
        self._why_down = "starting"
        self._causes_reported: set[str] = set()
        self._running = self._closing = False
        self._events: queue.SimpleQueue[LinkEvent | None] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._thread = threading.Thread(target=self._supervise, name=self.name, daemon=True)
        self._reporter = threading.Thread(target=self._deliver_all, name="reports", daemon=True)

    def __enter__(self) -> Self:
        if not self.patient:
            self._connect()
        self._wake_up = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._running = True
        self._thread.start()
        self._reporter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Learn what became of a grant that is under way, then let go of the device."""
        with self._lock:
            self._closing = True
            self._wake()
        if self._reporter.is_alive():  # it ends after the link's thread
            self._reporter.join(limits.MAX_GRANT_LIFE_S + limits.LINK_TIMEOUT_S)

    def grant(self, grant: Grant) -> None:
        """Never blocks. Ends in exactly one of UNLOCKED, CARD_SENT and GRANT_DROPPED."""
        with self._lock:
            now_s = time.monotonic()
            if not (cause := self._objection(grant, now_s)):
                self._pending = grant
                self._deadline_s = min(grant.expires_s, now_s + limits.MAX_GRANT_LIFE_S)
                self._hurry(grant, now_s)
                self._wake()
                return
        self.drop(grant, cause)

    def drop(self, grant: Grant, cause: str) -> None:
        """Report that a grant goes no further."""
        event = LinkEvent(self.name, Happening.GRANT_DROPPED, time.monotonic(), cause, grant)
        with self._lock:
            if self._running:
                self._events.put(event)
                return
        self._deliver(event)

    def show(self, signal: Signal) -> None:
        """Never blocks. The signal stays until the next one, and repeating it does nothing."""
        with self._lock:
            if signal != self._signal:
                self._signal = signal
                self._wake()

    def trip(self) -> None:
        """A tamper input has tripped, so this link grants nothing more."""
        with self._lock:
            self.tampered = True
            self._deadline_s = 0.0  # takes back a grant that has not left yet
            self._wake()

    @abstractmethod
    def _connect(self) -> None:
        """Open the device, or raise."""

    @abstractmethod
    def _serve(self) -> float:
        """Do what is due without waiting, and return the seconds until more is."""

    def _disconnect(self) -> None:
        if port := self._port:
            self._port = None
            port.abandon()

    def _hurry(self, grant: Grant, now_s: float) -> None:  # noqa: B027
        """Start on the pending grant on the caller's thread, which saves waiting for the GIL."""

    def _objection(self, grant: Grant, now_s: float) -> str:
        if self.tampered:
            return "the tamper input has tripped"
        if self._closing or not self.up:
            return f"the link is down: {'stopped' if self._closing else self._why_down}"
        if not now_s < grant.expires_s:
            return "it expired before it reached the link"
        if not 0 <= grant.person_id <= limits.MAX_PERSON_ID:
            return f"the id {grant.person_id} is out of range"
        return "another grant is under way" if self._pending else ""

    def _emit(self, happening: Happening, detail: str = "", grant: Grant | None = None) -> None:
        self._events.put(LinkEvent(self.name, happening, time.monotonic(), detail, grant))

    def _settle(self, happening: Happening, detail: str = "") -> None:
        """The one way in which a pending grant ends."""
        if grant := self._pending:
            self._pending = None
            self._emit(happening, detail, grant)

    def _came_up(self) -> None:
        if not self.up:
            self.up = True
            self._causes_reported.clear()
            self._emit(Happening.LINK_UP)

    def _went_down(self, cause: str) -> None:
        self._settle(Happening.GRANT_DROPPED, self._lost_grant_detail(cause))
        self.up, self._why_down = False, cause
        if cause not in self._causes_reported:  # once an outage, or retries would fill the log
            self._causes_reported.add(cause)
            self._emit(Happening.LINK_DOWN, cause)

    def _lost_grant_detail(self, cause: str) -> str:
        return f"the link went down: {cause}"

    def _supervise(self) -> None:
        connected, retry_at_s = not self.patient, 0.0
        backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)
        while not (self._closing and self._pending is None):
            try:
                if not connected and time.monotonic() >= retry_at_s:
                    self._connect()  # outside the lock, since opening a port can take a while
                    connected = True
                with self._lock:
                    wait_s = self._serve() if connected else retry_at_s - time.monotonic()
                if self.up:
                    backoff.reset()
            except Exception as error:  # whatever it was, a door needs its link back
                with self._lock:
                    self._went_down(cause_of(error))
                self._release()
                connected, wait_s = False, backoff.next_s()
                retry_at_s = time.monotonic() + wait_s
            ports = [self._port.fileno()] if self._port else []
            select.select([self._wake_up, *ports], [], [], max(wait_s, 0))
            with suppress(BlockingIOError):
                os.eventfd_read(self._wake_up)
        with self._lock:
            self.up = self._running = False
            os.close(self._wake_up)
        self._release()
        self._events.put(None)

    def _release(self) -> None:
        try:
            self._disconnect()
        except Exception as error:
            _log.error("cannot close the %s link: %s", self.name, cause_of(error))

    def _wake(self) -> None:
        if self._running:
            os.eventfd_write(self._wake_up, 1)

    def _deliver_all(self) -> None:
        while event := self._events.get():
            self._deliver(event)

    def _deliver(self, event: LinkEvent) -> None:
        try:
            self._report(event)
        except Exception as error:
            _log.error("%s was not handled: %s", event.happening, cause_of(error))
