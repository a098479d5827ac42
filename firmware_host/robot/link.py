"""A robot's serial port: a thread that sends at the wire's pace, hears commands and reconnects."""

import logging
import os
import select
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from edge import limits
from firmware_host.links.codec import Decoder, Message
from firmware_host.links.port import PORT_ERRORS, Port, first_try, reopen
from firmware_host.robot.outbox import Outbox

_log = logging.getLogger(__name__)

BITS_PER_BYTE = 10  # with the start and stop bits
_WIRE_SHARE = 0.95  # An adapter's clock can be a few percent slow.
_LEAD_S = 0.01  # How far writing may run ahead of the wire: enough to outlast a thread switch.
_FAREWELL_S = 2.0  # for the last events, when the run ends


class RobotLink:
    """Raises `LinkError` if `path` will not open, unless `patient`. Later faults are outlived.

    Whatever the kernel or a USB adapter has taken cannot be replaced by something newer. So lines
    wait in the outbox, and are handed over no faster than the baud rate carries them away.
    """

    def __init__(self, path: str, baud: int, *, patient: bool = False) -> None:
        self._path, self._baud = path, baud
        self._byte_s = BITS_PER_BYTE / baud / _WIRE_SHARE
        port = first_try(path, baud, patient=patient)
        self.connected = port is not None
        self._outbox, self._lock = Outbox(), threading.Lock()
        self._heard: deque[Message] = deque()
        self._news = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._closing, self._give_up_s = threading.Event(), float("inf")
        self._thread = threading.Thread(target=self._serve, args=[port], name="robot", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Send the events that are left, then release the port."""
        self._give_up_s = time.monotonic() + _FAREWELL_S
        self._closing.set()
        os.eventfd_write(self._news, 1)
        self._thread.join()
        os.close(self._news)

    @contextmanager
    def outbox(self) -> Iterator[Outbox]:
        with self._lock:
            lapsed = self._outbox.lapsed
            yield self._outbox
            overflowed = self._outbox.lapsed and not lapsed and self.connected
        os.eventfd_write(self._news, 1)
        if overflowed:
            _log.warning("serial port %s is too far behind; its events are dropped", self._path)

    def heard(self) -> list[Message]:
        """What the controller has sent since the last call."""
        return [self._heard.popleft() for _ in range(len(self._heard))]

    def _serve(self, port: Port | None) -> None:
        while port := port or self._reconnect():
            try:
                return self._exchange(port)
            except PORT_ERRORS:
                self.connected = False
                port.abandon()
                port = None
                _log.warning("serial port %s is down; trying to reopen it", self._path)
        return None

    def _reconnect(self) -> Port | None:
        if port := reopen(self._path, self._baud, self._closing):
            with self._lock:
                self._outbox.lapse()
            self.connected = True
            _log.warning("serial port %s is back", self._path)
        return port

    def _exchange(self, port: Port) -> None:
        decoder, unwritten, wire_free_s = Decoder(), b"", 0.0
        while (now_s := time.monotonic()) < self._give_up_s:
            wait_s: float | None = max(wire_free_s - _LEAD_S - now_s, 0)
            if not wait_s and not self._takes_more(port):
                wait_s = _LEAD_S
            if not wait_s:
                wire_free_s = max(wire_free_s, now_s)
                with self._lock:
                    unwritten = unwritten or self._outbox.next_line(wire_free_s)
                if unwritten:
                    with suppress(BlockingIOError):
                        written = os.write(port.fileno(), unwritten)
                        unwritten = unwritten[written:]
                        wire_free_s += written * self._byte_s
                elif not self._closing.is_set():
                    wait_s = None
                elif port.unsent_bytes() or self._outbox.has_events:
                    wait_s = _LEAD_S
                else:
                    return port.close()
            self._listen(port, decoder, wait_s)
        return port.abandon()

    def _takes_more(self, port: Port) -> bool:
        is_writable = bool(select.select([], [port], [], 0)[1])
        return is_writable and port.unsent_bytes() * self._byte_s <= _LEAD_S

    def _listen(self, port: Port, decoder: Decoder, wait_s: float | None) -> None:
        ready = select.select([port.fileno(), self._news], [], [], wait_s)[0]
        if self._news in ready:
            os.eventfd_read(self._news)
        if port.fileno() in ready:
            # A command that finds no room gets no answer, so its sender repeats it.
            room = limits.MAX_QUEUED_COMMANDS - len(self._heard)
            self._heard.extend(decoder.feed(port.read())[:room])
