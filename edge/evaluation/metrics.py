"""Error rates from a table of scores, with intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernels.lanes import Floats

FALSE_ACCEPT_RATES = (0.01, 0.001, 0.0001)
RESAMPLES = 200
Z_95 = 1.96

Doubles = NDArray[np.float64]


class Estimate(NamedTuple):
    """A rate, and its 95% interval."""

    value: float
    low: float
    high: float


class Curve(NamedTuple):
    """Rates as the threshold falls from above every score to below them all."""

    thresholds: Doubles
    false_accepts: Doubles
    true_accepts: Doubles

    @property
    def equal_error(self) -> float:
        balance = self.false_accepts + self.true_accepts - 1
        return float(np.interp(0, balance, self.false_accepts))

    def true_accepts_at(self, false_accept_rate: float) -> float:
        allowed = self.false_accepts <= false_accept_rate * (1 + 1e-9)
        return float(self.true_accepts[allowed].max())


class Outcomes(NamedTuple):
    """Inputs by what a threshold makes of their best score, and impostor trials that reach it."""

    named: int
    wrong_name: int
    rejected: int
    false_accepts: int


@dataclass(frozen=True, eq=False)
class Trials:
    """Every input set against every enrolled person. A score at the threshold is accepted."""

    scores: Floats  # (inputs, people)
    owners: NDArray[np.intp]  # (inputs,): the right column

    @cached_property
    def _is_genuine(self) -> NDArray[np.bool_]:
        return np.asarray(self.owners[:, None] == np.arange(self.scores.shape[1]))

    @cached_property
    def genuine(self) -> Floats:
        return self.scores[self._is_genuine]

    @cached_property
    def impostor(self) -> Floats:
        return self.scores[~self._is_genuine]

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        """For each input, whether its own person beat everyone else. A tie is a miss."""
        return np.asarray(self.genuine > self.impostor.reshape(len(self.owners), -1).max(axis=1))

    def outcomes(self, threshold: float) -> Outcomes:
        accepted = self.scores.max(axis=1) >= threshold
        kinds = accepted & self.correct, accepted & ~self.correct, ~accepted
        return Outcomes(*(int(each.sum()) for each in (*kinds, self.impostor >= threshold)))

    @property
    def separability(self) -> float:
        """Between-class over total variance of the genuine and impostor scores."""
        share, total = self.genuine.size / self.scores.size, self.scores.var(dtype=np.float64)
        gap = self.genuine.mean(dtype=np.float64) - self.impostor.mean(dtype=np.float64)
        return float(share * (1 - share) * gap**2 / total) if total else 0.0

    @cached_property
    def _steps(self) -> tuple[Doubles, NDArray[np.intp], NDArray[np.intp]]:
        """The curve's corners, and the first of them at which each score is accepted."""
        levels = np.unique(self.genuine)
        rising = np.unique(np.r_[-np.inf, levels, np.nextafter(levels, np.float32(2)), np.inf])
        steps = len(rising) - np.searchsorted(rising, self.scores, "right")
        return rising[::-1], steps[self._is_genuine], steps[~self._is_genuine]

    def curve(self, copies: Doubles | None = None) -> Curve:
        """The ROC curve, with each person counted `copies` times."""
        thresholds, genuine_steps, impostor_steps = self._steps
        copies = np.ones(self.scores.shape[1]) if copies is None else copies
        pairs = np.outer(copies[self.owners], copies)[~self._is_genuine]
        false = np.bincount(impostor_steps, pairs, len(thresholds)).cumsum()
        true = np.bincount(genuine_steps, copies[self.owners], len(thresholds)).cumsum()
        return Curve(thresholds, false / false[-1], true / true[-1])


class Summary(NamedTuple):
    correct_match: Estimate
    equal_error: Estimate
    true_accepts: dict[float, Estimate | None]  # None where the impostor trials are too few


def summarise(trials: Trials, rng: np.random.Generator) -> Summary:
    """Trials that share a person are not independent, so the intervals resample whole people.

    That alone would give no width to a perfect score, so each also covers Wilson's interval.
    """
    rates = [rate for rate in FALSE_ACCEPT_RATES if rate * trials.impostor.size >= 1]

    def figures(copies: Doubles) -> list[float]:
        curve, correct = trials.curve(copies), np.average(trials.correct, 0, copies[trials.owners])
        return [float(correct), curve.equal_error, *map(curve.true_accepts_at, rates)]

    people = trials.scores.shape[1]
    draws = rng.multinomial(people, np.full(people, 1 / people), RESAMPLES).astype(np.float64)
    resampled = [figures(copies) for copies in draws if np.count_nonzero(copies) >= 2]
    lows, highs = np.percentile(resampled, [2.5, 97.5], axis=0).tolist()
    estimates = []
    for value, low, high in zip(figures(np.ones(people)), lows, highs, strict=True):
        least, most = wilson(value, trials.genuine.size)
        estimates.append(Estimate(value, min(low, least, value), max(high, most, value)))
    correct, equal_error, *accepts = estimates
    measured = dict(zip(rates, accepts, strict=True))
    return Summary(correct, equal_error, {rate: measured.get(rate) for rate in FALSE_ACCEPT_RATES})


def wilson(rate: float, count: int) -> tuple[float, float]:
    pull = Z_95**2 / count
    middle = (rate + pull / 2) / (1 + pull)
    half = (pull * rate * (1 - rate) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(middle - half, 0.0), min(middle + half, 1.0)
