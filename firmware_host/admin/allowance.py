"""Rate limits. They refill by themselves, so nobody is locked out for good."""

import time
from collections.abc import Callable

from firmware_host.pacing import Budget

Rate = tuple[int, float]  # so many at once, then one in each so many seconds
_MOST_REMEMBERED = 1024


class Allowance:
    """`each` is spent first, so that one caller cannot use up what all have `together`."""

    def __init__(
        self, each: Rate, together: Rate | None = None, now_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._each, self._now_s = each, now_s
        self._together = Budget(*together) if together else None
        self._budgets: dict[str, Budget] = {}

    def spend(self, caller: str) -> bool:
        now_s = self._now_s()
        self._budgets[caller] = budget = self._budgets.pop(caller, Budget(*self._each))
        if len(self._budgets) > _MOST_REMEMBERED:
            del self._budgets[next(iter(self._budgets))]
        return budget.spend(now_s) and (self._together is None or self._together.spend(now_s))
