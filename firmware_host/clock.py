"""The wall time, and whether it can be trusted.

A Pi has no battery clock: it starts at the time it was last shut down, or in 1970. So the time
counts only once the network or the owner has vouched for it, and from then on for as long as it
keeps pace with the uptime, which nothing can set.

The service may not set the system's clock. When the owner tells it the time, it keeps the
difference, and adds that until the system's clock is set, is synchronised or restarts.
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
_LATEST_S = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_NEAR_ENOUGH_S = 60.0  # schedules count in minutes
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
    correction_s: float = 0.0  # what the system's clock lacked then


class WallClock:
    """Threads may share one. Reading it never writes; `remember` does."""

    def __init__(self, home: Path, *, machine: Machine | None = None) -> None:
        self._path, self._machine = Path(home, CLOCK_FILE), machine or Machine()
        self._trust = self._stored()
        self._file_seen: tuple[int, int] | None = None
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
            time_s += self._correction_s(time_s - uptime_s)
            if not (doubt := self._judge(time_s, time_s - uptime_s)):
                self._latest_s = time_s
            return Moment(self._machine.boot_id, uptime_s, time_s, doubt)

    def vouch(self, *, battery: bool = False) -> None:
        """The owner says that the time is right: until the next boot, or with a battery beyond."""
        with self._turn:
            uptime_s, time_s = self._machine.times_s()
            time_s += (correction_s := self._correction_s(time_s - uptime_s))
        if time_s < _EARLIEST_S:
            raise UsageError("the clock has never been set; set it first, with `sudo date --set`")
        if battery and abs(correction_s) > _NEAR_ENOUGH_S:
            raise UsageError("the system's own clock is wrong; set it with `sudo date --set`")
        self._store(_Trust(self._machine.boot_id, time_s - uptime_s, battery, correction_s))

    def set_to(self, right_s: float) -> None:
        """The owner tells the time. A battery clock that proves wrong is trusted no longer."""
        if not _EARLIEST_S <= right_s < _LATEST_S:
            raise UsageError("that time cannot be right; check the clock that it came from")
        uptime_s, time_s = self._machine.times_s()
        is_near = abs(right_s - time_s) <= _NEAR_ENOUGH_S
        if self._machine.synchronised():
            if not is_near:
                raise UsageError(
                    f"the network keeps the box's time, and that is {abs(right_s - time_s):.0f} s "
                    "from the time given; check the clock that it came from"
                )
            right_s = time_s
        battery = is_near and self._stored().battery
        self._store(_Trust(self._machine.boot_id, right_s - uptime_s, battery, right_s - time_s))

    def remember(self) -> None:
        """Keep what `read` has learnt, for other processes and for a restart with no network."""
        if self._unsaved:
            self._unsaved = False
            with suppress(OSError):  # They then have to find out for themselves.
                self._store(replace(self._trust, battery=self._stored().battery))

    def _correction_s(self, system_booted_s: float) -> float:
        """Another process may have made one, which counts from this reading on."""
        with suppress(OSError):
            status = self._path.stat()
            if (file := (status.st_ino, status.st_mtime_ns)) != self._file_seen:
                self._file_seen, stored = file, self._stored()
                if stored.correction_s != self._trust.correction_s:
                    self._trust = stored
        trust = self._trust
        holds = (
            trust.correction_s
            and trust.boot_id == self._machine.boot_id
            and abs(system_booted_s + trust.correction_s - trust.booted_s) < _STEP_S
            and not self._machine.synchronised()
        )
        return trust.correction_s if holds else 0.0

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
            booted_s, battery = float(plain["booted_s"]), plain["battery"] is True
            return _Trust(plain["boot_id"], booted_s, battery, float(plain.get("correction_s", 0)))
        except (OSError, ValueError, TypeError, KeyError):
            return _Trust()

    def _store(self, trust: _Trust) -> None:
        write_atomically(self._path, json.dumps(asdict(trust)).encode(), mode=0o600)
        self._trust = trust
