"""Short films of synthetic people."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from edge.synthetic.scene import Figure, render

SIZE = 320, 240


def posing(seed: int, frames: int = 9) -> Iterator[np.ndarray]:
    """Someone who turns from side to side in even light, as for enrolment."""
    for number, turn_deg in enumerate(np.linspace(-20, 20, frames).tolist()):
        figure = Figure(seed, width=100, turn_deg=turn_deg, nod_deg=6 * math.sin(number))
        yield render([figure], SIZE, number)


def arriving(seeds: Sequence[int], light: float, frames: int = 15) -> Iterator[np.ndarray]:
    """People who walk up to the camera side by side, looking about."""
    for number, progress in enumerate(np.linspace(0, 1, frames).tolist()):
        figures = []
        for place, seed in enumerate(seeds):
            sway = math.sin(5 * progress + seed)
            figure = Figure(
                seed,
                x=SIZE[0] * (place + 0.5) / len(seeds) + 8 * sway,
                y=100 + 12 * progress,
                width=56 + 28 * progress,
                turn_deg=14 * sway,
                roll_deg=4 * math.cos(4 * progress + seed),
                light=light,
                brightness=0.8 + 0.2 * progress,
            )
            figures.append(figure)
        yield render(figures, SIZE, 1000 + number)
