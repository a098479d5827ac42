"""A controller on the simulated clock, by docs/serial.md. The real firmware cannot go so fast."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edge.door.messages import Signal
from firmware_host.links.codec import SEQUENCES, Decoder, Message, encode
from firmware_host.links.session import CLOCK_WRAP_MS, Session
from tests.tools.controller import Controller

_LONGEST_LIFE_MS = 10_000
_NO_EVENT = 0, "", 0, "00" * 8


class DoorController(Controller):
    """Calls `unlock` with a person's id, and `hear` with each line that is no door's."""

    def __init__(
        self, path: Path, key: bytes, unlock: Callable[[int], None], hear: Callable[[Message], None]
    ) -> None:
        self._key, self._unlock, self._hear = key, unlock, hear
        self.deaf = self.mute = False
        self._epoch = 0
        super().__init__(path)

    def plug_in(self) -> None:
        super().plug_in()
        os.set_blocking(self._near, False)
        self.plugged_in = True
        self.reset()

    def unplug(self) -> None:
        super().unplug()
        self.plugged_in, self.signal = False, Signal.IDLE

    def reset(self) -> None:
        self._session, self._decoder, self.signal = None, Decoder(), Signal.IDLE
        self._epoch, self._sessions, self._began_s = self._epoch + 1, 0, time.monotonic()

    def serve(self) -> None:
        with suppress(BlockingIOError):
            while self.plugged_in:
                for message in self._decoder.feed(os.read(self._near, 4096)):
                    answer = None if self.deaf else self._answer(message)
                    if answer and not self.mute:
                        os.write(self._near, encode(answer))

    def _answer(self, message: Message) -> Message | None:
        if message.kind == "HELLO":
            self._sessions += 1
            nonce = f"{self._epoch:08X}{self._sessions:08X}"
            self._session = Session(self._key, message.fields[0], nonce)
            self._count, self._last_grant = message.sequence, (0, "")
            return self._session.seal("READY", self._count, nonce)
        if message.kind not in ("SHOW", "GRANT"):
            return self._hear(message)
        if self._session is None:
            return None
        count = self._count + (message.sequence - self._count) % SEQUENCES
        if not self._session.verifies(message, count):
            return None
        clock_ms = round(1000 * (time.monotonic() - self._began_s)) % CLOCK_WRAP_MS
        if count > self._count and message.kind == "SHOW":
            self.signal = Signal(message.fields[1])
        elif count > self._count:
            in_time = (int(message.fields[0]) - clock_ms) % CLOCK_WRAP_MS <= _LONGEST_LIFE_MS
            self._last_grant = count, "unlocked" if in_time else "expired"
            if in_time:
                self._unlock(int(message.fields[1]))
        self._count = count
        state = clock_ms, "strike", 0, *self._last_grant
        return self._session.seal("ACK", count, *state, *_NO_EVENT)
