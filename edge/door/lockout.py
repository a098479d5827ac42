"""Makes repeated tries slower and harder."""

import math
from collections import deque

from edge.door.challenge import STEPS

REFUSALS, WITHIN_S, LOCKOUT_S = 5, 120.0, 30.0
FAILURES_REMEMBERED_S = 3600.0
MOST_STEPS = 8


class Lockout:
    def __init__(self) -> None:
        self._refused_s: deque[float] = deque(maxlen=REFUSALS)
        self._until_s = -math.inf
        self._failures: dict[int, tuple[int, float]] = {}  # By person: how many, and the last.

    def holds(self, now_s: float) -> bool:
        return now_s < self._until_s

    def count_refusal(self, now_s: float) -> bool:
        """Returns whether this one starts a lockout."""
        self._refused_s.append(now_s)
        if len(self._refused_s) < REFUSALS or now_s - self._refused_s[0] > WITHIN_S:
            return False
        self._refused_s.clear()
        self._until_s = now_s + LOCKOUT_S
        return True

    def begin_challenge(self, person_id: int, now_s: float) -> int:
        """How many steps to ask: one more for each challenge that this name has not passed."""
        count, last_s = self._failures.get(person_id, (0, now_s))
        count *= now_s - last_s < FAILURES_REMEMBERED_S
        self._failures[person_id] = count + 1, now_s
        return min(STEPS + count, MOST_STEPS)

    def forgive(self, person_id: int) -> None:
        self._failures.pop(person_id, None)
