"""One open serial port, on which nothing waits past its deadline."""

import errno
import logging
import os
import select
import termios
import threading
import time
from contextlib import suppress

import serial

from edge.errors import LinkError, cause_of
from firmware_host.pacing import Backoff

_log = logging.getLogger(__name__)

# An unplugged port raises all sorts, and termios.error is no OSError.
PORT_ERRORS = (OSError, termios.error)

FIRST_RETRY_S, LONGEST_RETRY_S = 0.1, 2.0  # between tries to reopen one

_DRAIN_POLL_S = 0.002
_HINTS = {
    errno.EACCES: "permission denied; add this user to the group 'dialout'",
    errno.EAGAIN: "another program is using it; if that is facespan's service, stop it first",
    errno.ENOENT: "no such device; look in /dev/serial/by-id/",
    errno.ENOTTY: "it is not a serial port",
}


class Port:
    def __init__(self, path: str, baud: int) -> None:
        try:
            self._serial = serial.Serial(path, baud, timeout=0, exclusive=True)
        except (*PORT_ERRORS, ValueError, OverflowError) as error:
            raise LinkError(f"cannot open serial port {path}: {_why(error)}") from error

    def close(self) -> None:
        with suppress(*PORT_ERRORS):
            self._serial.close()

    def abandon(self) -> None:
        """Close without sending what is left, which the kernel would wait 30 s for."""
        with suppress(*PORT_ERRORS):
            self._serial.reset_output_buffer()
        self.close()

    def fileno(self) -> int:
        return self._serial.fileno()

    def read(self, most_bytes: int = 4096) -> bytes:
        """Whatever has arrived. This is also how an idle link learns that it was unplugged."""
        return self._serial.read(most_bytes)

    def unsent_bytes(self) -> int:
        """Those that the kernel still holds. It cannot see into a USB adapter."""
        return self._serial.out_waiting

    def offer(self, data: bytes) -> bool:
        """Whether the kernel took all of `data` at once. What it did not take is never sent."""
        try:
            return os.write(self.fileno(), data) == len(data)
        except BlockingIOError:
            return False

    def write(self, data: bytes, deadline_s: float) -> bool:
        """Whether all of `data` left by that monotonic time. What did not is never sent."""
        # pyserial's own write spins on a full buffer, and returns once the kernel has the bytes.
        descriptor = self.fileno()
        while (left_s := deadline_s - time.monotonic()) > 0:
            if not data:
                if not self._serial.out_waiting:
                    return True
                time.sleep(_DRAIN_POLL_S)
            elif select.select([], [descriptor], [], left_s)[1] and time.monotonic() < deadline_s:
                with suppress(BlockingIOError):
                    data = data[os.write(descriptor, data) :]
        if self._serial.out_waiting:
            self._serial.reset_output_buffer()
        return False


def first_try(path: str, baud: int, *, patient: bool) -> Port | None:
    """A `patient` caller gets a warning and None for a `LinkError`, and goes on to `reopen`."""
    try:
        return Port(path, baud)
    except LinkError as error:
        if not patient:
            raise
        _log.warning("%s; trying again", error)
        return None


def reopen(path: str, baud: int, closing: threading.Event) -> Port | None:
    """Try ever less often until the port is back, or until `closing` is set."""
    backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)
    while not closing.wait(backoff.next_s()):
        with suppress(LinkError):
            return Port(path, baud)
    return None


def _why(error: BaseException) -> str:
    original = error.__context__ or error  # pyserial wraps the error that has the number
    number = original.args[0] if original.args else None
    return _HINTS.get(number, cause_of(original)) if isinstance(number, int) else cause_of(error)
