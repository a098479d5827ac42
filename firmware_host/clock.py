"""The wall time, and whether it can be trusted.

A Pi has no battery clock: it starts at the time it was last shut down, or in 1970. So the time
counts only once the network or the owner has vouched for it, and from then on for as long as it
keeps pace with the uptime, which nothing can set.
"""

import ctypes
import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from edge.errors import UsageError
from edge.files import write_atomically
from firmware_host.audit.database import last_trusted_s

CLOCK_FILE = "clock.json"
_EARLIEST_S = datetime(2024, 1, 1, tzinfo=UTC).timestamp()
_STEP_S = 2.0  # a leap second is no step
_UNSYNCHRONISED_US = 16_000_000  # the kernel's error bound at boot, after a step, and with no NTP


class Doubt(StrEnum):
    NEVER_SET = "never_set"
    BEFORE_LAST_RECORD = "before_last_record"
    STEPPED = "stepped"
    NOT_SYNCHRONISED = "not_synchronised"


class Moment(NamedTuple):
    boot_id: str
    uptime_s: float
    time_s: float  # since 1970
    doubt: str | None


class Machine:
    """What Linux knows of the time."""

    def __init__(self) -> None:
        self.boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self._libc = ctypes.CDLL(None)

    def times_s(self) -> tuple[float, float]:
        """The uptime and the wall time, of one instant even if this thread is interrupted."""
        while True:
            uptime_s, time_s = time.clock_gettime(time.CLOCK_BOOTTIME), time.time()
            if time.clock_gettime(time.CLOCK_BOOTTIME) - uptime_s < _STEP_S / 10:
                return uptime_s, time_s

    def synchronised(self) -> bool:
        """By the rule of `timedatectl`, so any NTP client will do."""
        timex = (ctypes.c_long * 64)()  # with `modes` 0 it only reads; `maxerror` is the fourth
        return bool(self._libc.adjtimex(timex) >= 0 and timex[3] < _UNSYNCHRONISED_US)


@dataclass(frozen=True)
class _Trust:
    boot_id: str = ""
    booted_s: float = 0.0  # the wall time less the uptime, when it was last vouched for
    battery: bool = False


class WallClock:
    """Threads may share one. Reading it never writes; `remember` does."""

    def __init__(self, home: Path, *, machine: Machine | None = None) -> None:
        self._path, self._machine = Path(home, CLOCK_FILE), machine or Machine()
        self._trust = self._stored()
        self._unsaved = False
        self._latest_s = last_trusted_s(Path(home))
        self._turn = threading.Lock()

    @property
    def has_battery(self) -> bool:
        return self._trust.battery

    def now(self) -> datetime | None:
        """In UTC, or None if it cannot be trusted."""
        moment = self.read()
        return None if moment.doubt else datetime.fromtimestamp(moment.time_s, UTC)

    def read(self) -> Moment:
        with self._turn:
            uptime_s, time_s = map(float, self._machine.times_s())
            if not (doubt := self._judge(time_s, time_s - uptime_s)):
                self._latest_s = time_s
            return Moment(self._machine.boot_id, uptime_s, time_s, doubt)

    def vouch(self, *, battery: bool = False) -> None:
        """The owner says that the time is right: until the next boot, or with a battery beyond."""
        uptime_s, time_s = self._machine.times_s()
        if time_s < _EARLIEST_S:
            raise UsageError("the clock has never been set; set it first, with `sudo date --set`")
        self._store(_Trust(self._machine.boot_id, time_s - uptime_s, battery))

    def remember(self) -> None:
        """Keep what `read` has learnt, for other processes and for a restart with no network."""
        if self._unsaved:
            self._unsaved = False
            with suppress(OSError):  # They then have to find out for themselves.
                self._store(replace(self._trust, battery=self._stored().battery))

    def _judge(self, time_s: float, booted_s: float) -> Doubt | None:
        def agrees(trust: _Trust) -> bool:
            return trust.boot_id == boot_id and abs(trust.booted_s - booted_s) < _STEP_S

        boot_id = self._machine.boot_id
        if time_s < _EARLIEST_S:
            return Doubt.NEVER_SET
        if agrees(self._trust):
            return None
        if agrees(stored := self._stored()):
            self._trust = stored
            return None
        if time_s < self._latest_s - _STEP_S:
            return Doubt.BEFORE_LAST_RECORD
        stepped = boot_id in (self._trust.boot_id, stored.boot_id)
        if self._machine.synchronised() or (stored.battery and not stepped):
            self._trust, self._unsaved = _Trust(boot_id, booted_s, stored.battery), True
            return None
        return Doubt.STEPPED if stepped else Doubt.NOT_SYNCHRONISED

    def _stored(self) -> _Trust:
        try:
            plain = json.loads(self._path.read_bytes())
            return _Trust(plain["boot_id"], float(plain["booted_s"]), plain["battery"] is True)
        except (OSError, ValueError, TypeError, KeyError):
            return _Trust()

    def _store(self, trust: _Trust) -> None:
        write_atomically(self._path, json.dumps(asdict(trust)).encode(), mode=0o600)
        self._trust = trust
