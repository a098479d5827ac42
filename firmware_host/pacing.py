"""How soon something may be done again."""

import math


class Backoff:
    """Each wait is twice the one before, up to `longest_s`."""

    def __init__(self, first_s: float, longest_s: float) -> None:
        self._first_s = self._next_s = first_s
        self._longest_s = longest_s

    def next_s(self) -> float:
        wait_s, self._next_s = self._next_s, min(2 * self._next_s, self._longest_s)
        return wait_s

    def reset(self) -> None:
        self._next_s = self._first_s


class Budget:
    """`burst` times at will, and then one in each `period_s`."""

    def __init__(self, burst: int, period_s: float) -> None:
        self._slack_s, self._period_s = (burst - 1) * period_s, period_s
        self._paid_until_s = -math.inf

    def spend(self, now_s: float) -> bool:
        if self._paid_until_s > now_s + self._slack_s:
            return False
        self._paid_until_s = max(self._paid_until_s, now_s) + self._period_s
        return True
