"""Runs each method over the same trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.errors import UsageError
from edge.evaluation.baselines import BASELINES
from edge.evaluation.learning import learn, training_bases
from edge.evaluation.metrics import Summary, Trials, summarise
from edge.evaluation.protocol import Person, Round, rounds_of
from edge.evaluation.settings import Settings
from edge.subspaces.matcher import Matcher
from kernels.lanes import Floats


@dataclass(frozen=True, eq=False)
class Result:
    method: str
    t: int | None  # None for a method that has no canonical angles
    trials: Trials
    seed: int

    @property
    def label(self) -> str:
        return self.method if self.t is None else f"{self.method} S[{self.t}]"

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.trials, np.random.default_rng(self.seed))


class Experiment:
    """`given` is what the method "pack" scores: constraints that were learnt elsewhere."""

    def __init__(
        self,
        people: Sequence[Person],
        settings: Settings,
        given: Floats | None = None,
        given_alphas: Sequence[float] | None = None,
    ) -> None:
        if "pack" in settings.methods and given is None:
            raise UsageError(f"the pack has no constraints for {settings.features} features")
        self.settings, self.rounds = settings, rounds_of(people, settings)
        self._given, self._given_alphas = given, given_alphas
        self._learnt: dict[tuple[str, int], Floats] = {}

    def results(self) -> Iterator[Result]:
        for method in dict.fromkeys(self.settings.methods):
            if method in BASELINES:
                scores = [BASELINES[method](each, self.settings) for each in self.rounds]
                yield Result(method, None, self._trials(scores), self.settings.seed)
                continue
            for t in dict.fromkeys(self.settings.t):
                yield Result(method, t, self._match(method, t), self.settings.seed)

    def by_constraint_count(self, method: str, t: int) -> list[Trials]:
        """The trials with only the first constraint, the first two, and so on."""
        constraints = self.constraints(method, self.rounds[0])
        count = 0 if constraints is None else len(constraints)
        weighted, weight, growing = np.zeros(1, np.float32), 0.0, []
        for at, alpha in enumerate(self._alphas(method) or [1.0] * count):
            alone = self._match(method, t, only=at)
            weighted, weight = weighted + alpha * alone.scores, weight + alpha
            growing.append(Trials(weighted / (weight or 1), alone.owners))
        return growing

    def constraints(self, method: str, trial: Round) -> Floats | None:
        if method in ("msm", "pack"):
            return self._given if method == "pack" else None
        key = method, id(trial.training)  # Rounds share their training people, unless enrolled.
        if key not in self._learnt:
            bases = training_bases(trial.training, self.settings)
            self._learnt[key] = learn(method, bases, self.settings)
        return self._learnt[key]

    def _alphas(self, method: str) -> Sequence[float] | None:
        if method == "pack":
            return self._given_alphas
        return self.settings.alphas if method in ("bagging", "boosting") else None

    def _match(self, method: str, t: int, only: int | None = None) -> Trials:
        scores = []
        for trial in self.rounds:
            constraints, alphas = self.constraints(method, trial), self._alphas(method)
            if constraints is not None and only is not None:
                constraints, alphas = constraints[only, None], None
            matcher = Matcher(constraints, trial.reference_bases, t=t, alphas=alphas)
            scores.append(np.array([matcher.scores(basis) for basis in trial.input_bases]))
        return self._trials(scores)

    def _trials(self, scores: list[Floats]) -> Trials:
        return Trials(np.concatenate(scores), np.concatenate([each.owners for each in self.rounds]))
