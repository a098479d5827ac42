"""The serial link: a thread that sends results while they are fresh, and reconnects."""

import logging
import queue
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from edge import limits
from firmware_host.links.codec import SEQUENCES, Message, encode
from firmware_host.links.port import PORT_ERRORS, Port, first_try, reopen

_log = logging.getLogger(__name__)

_IDLE_POLL_S = 0.1


class SerialLink:
    """Opens `path` at once or raises `LinkError`; later faults are logged and outlived.

    Nothing is kept for later. Instead `lapses` changes whenever the controller may have missed
    something, which tells the sender to say afresh what is true now.
    """

    def __init__(self, path: str, baud: int, *, patient: bool = False) -> None:
        """A `patient` link also outlives a port that will not open at the start."""
        self._path, self._baud = path, baud
        self._port = first_try(path, baud, patient=patient)
        self._queue: queue.Queue[tuple[bytes, float]] = queue.Queue(limits.MAX_QUEUED_LINES)
        self._closing = threading.Event()
        self._sequence = 0
        self._dropping = False
        self.lapses = 0
        self._thread = threading.Thread(target=self._serve, name="serial", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def connected(self) -> bool:
        return self._port is not None

    def send(self, kind: str, fields: Sequence[str], captured_s: float) -> None:
        """Queue a message about that monotonic time. Never blocks; call it from one thread."""
        line = encode(Message(kind, self._sequence, tuple(fields)))
        self._sequence = (self._sequence + 1) % SEQUENCES
        if self.connected:
            try:
                self._queue.put_nowait((line, captured_s + limits.MAX_RESULT_AGE_S))
            except queue.Full:
                self._dropped()

    def close(self) -> None:
        """Send what is still fresh, then release the port."""
        self._closing.set()
        self._thread.join(limits.MAX_RESULT_AGE_S + 1)

    def _serve(self) -> None:
        if not self._port:
            self._reconnect()
        while port := self._port:
            try:
                self._send_until_closed(port)
            except PORT_ERRORS:
                self._port = None
                port.abandon()
                _log.warning("serial port %s is down; trying to reopen it", self._path)
                self._reconnect()
            else:
                self._port = None
                port.close()

    def _send_until_closed(self, port: Port) -> None:
        while not (self._closing.is_set() and self._queue.empty()):
            port.read()  # in watch mode the controller has nothing to tell us
            with suppress(queue.Empty):
                if port.write(*self._queue.get(timeout=_IDLE_POLL_S)):
                    self._dropping = False
                else:
                    self._dropped()

    def _reconnect(self) -> None:
        if port := reopen(self._path, self._baud, self._closing):
            while not self._queue.empty():
                self._queue.get()
            self._port = port
            self.lapses += 1
            _log.warning("serial port %s is back", self._path)

    def _dropped(self) -> None:
        self.lapses += 1
        if not self._dropping:  # one line for a whole stall
            self._dropping = True
            _log.warning("dropping results that cannot reach serial port %s in time", self._path)
