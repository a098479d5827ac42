"""Processor time, and Markdown tables of it."""

from collections.abc import Callable, Sequence
from time import process_time

import numpy as np


def cpu_ms(job: Callable[..., object], *arguments: object) -> float:
    start_s = process_time()
    job(*arguments)
    return 1000 * (process_time() - start_s)


def median_and_tail(times_ms: Sequence[float]) -> tuple[float, float]:
    """The median and the 99th percentile, to three digits."""
    median, tail = (float(f"{each:.3g}") for each in np.percentile(times_ms, [50, 99]))
    return median, tail


def spread(times_ms: Sequence[float]) -> str:
    return "{:g} / {:g}".format(*median_and_tail(times_ms))


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*cells: str) -> str:
    return f"{line(*cells)}\n|{'---|' * len(cells)}"
