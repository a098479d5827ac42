"""The box's own pins, through gpiozero: a relay, lamps, a buzzer and a tamper switch."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from edge import limits
from edge.door.messages import Grant, Happening, Signal
from edge.errors import LinkError, cause_of
from edge.files import write_atomically
from firmware_host.links.blinking import DARK, Lit, lit_by
from firmware_host.links.door_link import DoorLink, Report
from firmware_host.links.relay_guard import note_relay

_POLL_S = 0.02
_TAMPER_DEBOUNCE_S = 0.03
_REST_S = 1.0  # a shorter break does not end a run of unlocks


class GpioLink(DoorLink):
    """`pins` gives the BCM number of each part that is fitted. Every output is active high.

    An active-low relay is not offered: gpiozero's lgpio backend claims an output low before it
    sets the level, which would release the door at every start.
    """

    name = "gpio"

    def __init__(
        self,
        pins: Mapping[str, int],
        unlock_s: float,
        tamper_mark: Path,
        report: Report,
        panel_lamps: Callable[[float], Lit] | None = None,
    ) -> None:
        super().__init__(report)
        self._pins, self._unlock_s, self._tamper_mark = pins, unlock_s, tamper_mark
        self._panel_lamps = panel_lamps
        self._outputs: dict[str, Any] = {}
        self._switch: Any = None
        self._shown, self._shown_s = Signal.IDLE, 0.0
        self._run_began_s = self._lock_at_s = -_REST_S
        self._tamper_reported = False

    def _connect(self) -> None:
        try:
            import gpiozero
        except ImportError as error:
            raise LinkError("GPIO needs gpiozero: pip install gpiozero") from error
        for part, pin in self._pins.items():
            try:
                if part == "tamper":
                    self._switch = gpiozero.InputDevice(pin, pull_up=True)
                else:
                    self._outputs[part] = gpiozero.OutputDevice(pin, initial_value=False)
            except Exception as error:  # each backend has errors of its own
                self._disconnect()
                raise LinkError(f"cannot use GPIO{pin} ({part}): {cause_of(error)}") from error
        if "relay" in self._pins:
            note_relay(self._pins["relay"])
        self._lit, self._closed_s, self._switch_was_closed = DARK, time.monotonic(), False
        if self._tamper_mark.exists():
            self._latch_tamper()

    def _disconnect(self) -> None:
        outputs, switch = self._outputs, self._switch
        self._outputs, self._switch, self._lock_at_s = {}, None, -_REST_S
        with ExitStack() as stack:  # one pin's fault must not leave the relay on
            for device in filter(None, [*outputs.values(), switch]):
                stack.callback(device.close)
            for output in outputs.values():
                stack.callback(output.off)

    def _objection(self, grant: Grant, now_s: float) -> str:
        if cause := super()._objection(grant, now_s):
            return cause
        if "relay" not in self._pins:
            return "no relay is fitted"
        run_s = now_s + self._unlock_s - self._run_began_s
        too_long = now_s < self._lock_at_s + _REST_S and run_s > limits.MAX_UNLOCK_S
        return "the relay has been on for too long" if too_long else ""

    def _serve(self) -> float:
        now_s = time.monotonic()
        self._watch_tamper(now_s)
        if self._switch is None or self._switch_was_closed or self.tampered:
            self._came_up()
        unlocking = self._pending and now_s < self._deadline_s and not self._closing
        if unlocking and self._closed_s == now_s:
            if now_s >= self._lock_at_s + _REST_S:
                self._run_began_s = now_s
            self._lock_at_s = now_s + self._unlock_s
            self._light(now_s)
            self._settle(Happening.UNLOCKED)
        elif self._pending:
            late = "it expired before it reached the relay"
            self._settle(Happening.GRANT_DROPPED, "the tamper loop is open" if unlocking else late)
        self._light(now_s)
        return _POLL_S

    def _light(self, now_s: float) -> None:
        if self._signal != self._shown:
            self._shown, self._shown_s = self._signal, now_s
        lit = lit_by(self._shown, now_s - self._shown_s)
        if self._panel_lamps:
            # Only the panel knows whether it opened the door. Our own refusals never reach it.
            lit = self._panel_lamps(now_s) | (DARK if self._shown == Signal.GRANTED else lit)
        if now_s < self._lock_at_s:
            lit |= {"relay"}
        for part in (lit ^ self._lit) & self._outputs.keys():
            self._outputs[part].value = part in lit
        self._lit = lit

    def _watch_tamper(self, now_s: float) -> None:
        if self._switch is None or self._switch.is_active:
            self._closed_s, self._switch_was_closed = now_s, True
        elif now_s - self._closed_s > _TAMPER_DEBOUNCE_S and not self._tamper_reported:
            self._latch_tamper()
            write_atomically(self._tamper_mark, b"")  # a restart must not clear it

    def _latch_tamper(self) -> None:
        if not self._tamper_reported:
            self.tampered = self._tamper_reported = True
            advice = f"check the box, delete {self._tamper_mark} and restart"
            self._emit(Happening.TAMPER, f"the tamper input has tripped; {advice}")
