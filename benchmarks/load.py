"""Vision at full load, for the links' benchmarks."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan import Recognizer


@contextmanager
def full_load(home: Path) -> Iterator[Callable[[], object]]:
    """A call that processes the next frame of people who come, turn their heads and go."""
    clips = [
        [
            render([Figure(seed, 320, 220, 180, turn_deg=turn)], size=(640, 480), noise_seed=n)
            for n, turn in enumerate(range(-18, 19, 3))
        ]
        for seed in DISTINCT[:4]
    ]
    with Recognizer(home) as recognizer:
        for number, clip in enumerate(clips[:3]):
            recognizer.enroll(f"person {number}", clip)
        recognizer.warm_up()
        empty = render([], size=(640, 480))
        frames = itertools.cycle([frame for clip in clips for frame in (*clip, empty)])
        yield lambda: recognizer.process(next(frames), time.monotonic())


def spread_ms(times_s: Sequence[float]) -> str:
    median, high, worst = 1000 * np.percentile(times_s, [50, 99, 100])
    return f"{len(times_s)}, median {median:.2f} ms, 99% {high:.2f} ms, worst {worst:.2f} ms"
