"""The rows of the speed table, and how two sides are timed for one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from facespan.bench.timing import cpu_ms, heading, line, spread

ROUNDS = 10


class Row(NamedTuple):
    work: str
    against: str
    ours_ms: Sequence[float]
    theirs_ms: Sequence[float]
    target: float | None = None

    def __str__(self) -> str:
        ratio = np.median(self.theirs_ms) / np.median(self.ours_ms)
        target = "" if self.target is None else f"{self.target:g}x"
        missed = ", missed" if ratio < (self.target or 0) else ""
        times = spread(self.ours_ms), spread(self.theirs_ms)
        return line(self.work, self.against, *times, f"{ratio:.1f}x", target + missed)


def print_table(results: Iterable[Row | str]) -> None:
    """Print the rows as they come, in Markdown, and then the remarks that were among them."""
    print(heading("Work", "Against", "Ours, ms (median / 99th)", "Theirs, ms", "Ratio", "Target"))
    remarks = []
    for result in results:
        if isinstance(result, Row):
            print(result, flush=True)
        else:
            remarks.append(f"- {result}")
    print("", *remarks, sep="\n")


def in_turns(*sides: Callable[[], object], calls: int) -> list[list[float]]:
    """Each side's times in ms. They take turns, so that all meet the same load."""
    clock_ms = np.median([cpu_ms(lambda: None) for _ in range(1000)])  # A tenth of the least job.
    times_ms: list[list[float]] = [[] for _ in sides]
    for _ in range(ROUNDS):
        for side, times in zip(sides, times_ms, strict=True):
            side()
            times += [cpu_ms(side) - clock_ms for _ in range(calls)]
    return times_ms
