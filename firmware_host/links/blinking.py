"""Lamps and beeps as functions of time. No I/O."""

import math
from typing import NamedTuple

from edge.door.messages import Signal

STEP_S = 0.1  # OSDP's unit, and the reference controller's

Lit = frozenset[str]  # of "left", "right", "green", "red" and "buzzer"
DARK = Lit()
ARROWS = Lit({"left", "right"})
BUZZER = Lit({"buzzer"})


class Blink(NamedTuple):
    on: Lit = DARK
    on_steps: int = 1
    off_steps: int = 0
    total_steps: float = math.inf
    off: Lit = DARK
    began_s: float = 0.0

    def at(self, now_s: float) -> Lit | None:
        """What is lit, or None once it is over."""
        step = int((now_s - self.began_s) / STEP_S)
        if step >= self.total_steps:
            return None
        return self.on if step % (self.on_steps + self.off_steps or 1) < self.on_steps else self.off


def beeps(count: float, on_steps: int = 1, off_steps: int = 1) -> Blink:
    return Blink(BUZZER, on_steps, off_steps, count * (on_steps + off_steps or 1))


_SIGNALS = {
    Signal.IDLE: (),
    Signal.LOOK: (Blink(ARROWS),),
    Signal.TURN_LEFT: (Blink(Lit({"left"})), beeps(1)),
    Signal.TURN_RIGHT: (Blink(Lit({"right"})), beeps(2)),
    Signal.SHOW_CARD: (Blink(ARROWS, 2, 2),),
    Signal.GRANTED: (Blink(Lit({"green"})), beeps(1, 4)),
    Signal.REFUSED: (Blink(Lit({"red"})), beeps(3)),
    Signal.LOCKED_OUT: (Blink(Lit({"red"}), 2, 2), beeps(1, 10)),
}


def lit_by(signal: Signal, shown_for_s: float) -> Lit:
    return DARK.union(*(blink.at(shown_for_s) or DARK for blink in _SIGNALS[signal]))
