"""How high strangers score, so that a rate of wrong names can be turned into a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from edge.errors import DatasetError

FIT_FROM = 0.03  # The tail is fitted from this rate,
FIT_EVENTS = 20  # down to the rate that this many distinct pairs still reach.
LEAST_PAIRS = 300


def stretched(score: float) -> float:
    """A squared cosine on Fisher's scale, where strangers' scores have a nearly normal tail."""
    return math.atanh(math.sqrt(min(max(score, 0.0), 1 - 1e-7)))


def _deviations(rate: float) -> float:
    return -NormalDist().inv_cdf(rate)


class Tail(NamedTuple):
    """The normal law that fits the highest scores of one population of strangers."""

    centre: float
    spread: float

    @classmethod
    def fit(cls, scores: np.ndarray, pairs: int | None = None) -> "Tail":
        """From impostor scores, among which are `pairs` distinct pairs of people."""
        pairs = scores.size if pairs is None else pairs
        if pairs < LEAST_PAIRS:
            raise DatasetError(f"a threshold needs {LEAST_PAIRS} pairs of people, not {pairs}")
        lowest = min(FIT_EVENTS / pairs, FIT_FROM / 3)
        rates = np.geomspace(min(max(FIT_FROM, 30 * lowest), 0.3), lowest, 12)
        levels = [stretched(level) for level in np.quantile(scores, 1 - rates)]
        spread, centre = np.polyfit([_deviations(rate) for rate in rates], levels, 1)
        return cls(float(centre), float(spread))

    def level(self, rate: float) -> float:
        """The stretched score that this share of comparisons exceeds."""
        return self.centre + self.spread * _deviations(rate)


@dataclass(frozen=True)
class Calibration:
    """`visits[n]` holds each population's tail, for a gallery of `sizes[n]` people.

    Those tails are of a visit's best try against one person. `views` is the tail of the squared
    cosine between two people's single views, under the pack's first constraint.
    """

    sizes: Sequence[int]
    visits: Sequence[Sequence[Tail]]
    views: Tail

    def level(self, people: int, rate: float) -> float:
        """The stretched score that `rate` of comparisons exceed, in the worst population."""
        levels = [max(tail.level(rate) for tail in tails) for tails in self.visits]
        return float(np.interp(math.log(max(people, 1)), np.log(self.sizes), levels))

    def settings(self) -> dict[str, Any]:
        return {"sizes": self.sizes, "visits": self.visits, "views": self.views}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "Calibration":
        def tail(numbers: Sequence[float]) -> Tail:
            centre, spread = map(float, numbers)
            if not (math.isfinite(centre) and 0 < spread < math.inf):
                raise ValueError(f"the tail {numbers} is impossible")
            return Tail(centre, spread)

        sizes = [int(size) for size in settings["sizes"]]
        visits = [[tail(numbers) for numbers in tails] for tails in settings["visits"]]
        if len(sizes) != len(visits) or sizes != sorted(sizes) or min(sizes) < 1 or not all(visits):
            raise ValueError("each gallery size needs its tails, in rising order")
        if sizes[-1] >= 2**63:
            raise ValueError("a gallery size is impossible")
        return cls(sizes, visits, tail(settings["views"]))
