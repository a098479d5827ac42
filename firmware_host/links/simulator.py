"""A simulated controller: the far end of a serial link, on a pseudo-terminal."""

import os
import select
import time
import tty
from typing import Self

from firmware_host.links.codec import Decoder, Message


class SimulatedController:
    """Open `path` as its serial port."""

    def __init__(self) -> None:
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        self.path = os.ttyname(self._far)
        self._decoder = Decoder()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._near)
        os.close(self._far)

    def receive(self, timeout_s: float) -> list[Message]:
        """The next messages with good checksums, or none if that long passes first."""
        deadline_s, messages = time.monotonic() + timeout_s, list[Message]()
        while not messages and (left_s := deadline_s - time.monotonic()) > 0:
            if select.select([self._near], [], [], left_s)[0]:
                messages = self._decoder.feed(os.read(self._near, 4096))
        return messages
