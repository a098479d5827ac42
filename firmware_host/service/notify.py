"""Telling systemd how the service is, by the protocol of sd_notify(3)."""

import os
import socket
import time
from contextlib import suppress

_FEEDS_A_PERIOD = 4


class Notifier:
    """Does nothing unless systemd listens."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._period_s = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6 if ours else 0.0
        self._feed_at_s = 0.0
        self._status = ""

    def ready(self) -> None:
        self._send("READY=1")

    def reloading(self) -> None:
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def status(self, text: str) -> None:
        if text != self._status:
            self._status = text
            self._send(f"STATUS={' '.join(text.split())}")

    def alive(self, now_s: float) -> None:
        if self._period_s and now_s >= self._feed_at_s:
            self._feed_at_s = now_s + self._period_s / _FEEDS_A_PERIOD
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.settimeout(1.0)
                manager.sendto(message.encode(errors="replace"), self._address)
