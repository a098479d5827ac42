"""Everyone enrolled at one moment, and the verdict on a set of views."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.deciding.calibration import stretched
from edge.deciding.method import WINDOW
from edge.gallery.records import Person
from edge.model import ALIKE_RATE, Model
from edge.results import Reason
from edge.subspaces.matcher import Matcher

# Users are promised "at most" their rate, at sites unlike the calibration's, so aim below it.
CAUTION = 2
# Added to a gallery's size. Without them, small galleries miss the rate before one real camera.
SPARE_PEOPLE = 20
# A door's rates lie far beyond the calibration's data, where look-alikes are commoner than a normal
# tail says. Every further person is another chance of one, so a visit has the wider margin.
DOOR_COMPARISON_CAUTION, DOOR_VISIT_CAUTION = 50, 500
LONE_VIEW = 3  # One view is noisier than a set, so it must pass a rate this many times lower.
NEAR_MISS = 30  # A score that this many times the rate would pass is worth more views.
ENOUGH_VIEWS = 5
CLEAR_LEAD = 1 / 3
DOOR_VISIT_RATE, DOOR_COMPARISON_RATE = 1e-4, 1e-6


class Verdict(NamedTuple):
    person: Person | None
    score: float
    reason: Reason
    nearest: Person | None = None  # The best match, named or not. Never to be reported.


def lone(vector: np.ndarray) -> np.ndarray:
    """The subspace of one view, which is empty for a blank one."""
    return vector[None] if vector.any() else vector[None][:0]


class Snapshot:
    """Immutable, so any thread may read it while the next one is built."""

    def __init__(
        self,
        model: Model,
        people: Sequence[Person],
        references: Sequence[np.ndarray],
        stranger_rate: float,
        reused: "Snapshot | None" = None,
    ) -> None:
        """The constraints are relearnt from these people, or are those of `reused`."""
        self.people, self.method = people, model.method
        self._matcher: Matcher = (
            reused._matcher.with_references(references)
            if reused
            else model.method.matcher(model.method.relearnt(references), references)
        )
        self._learnt_from: int = min(reused._learnt_from, len(people)) if reused else len(people)
        self._places = {person.id: place for place, person in enumerate(people)}
        self._calibration, self._rate = model.calibration, stranger_rate / CAUTION
        self._comparison_rate = self._rate / (len(people) + SPARE_PEOPLE)
        self._first_level = self._level(self._comparison_rate)
        self._near_level = self._level(min(NEAR_MISS * self._comparison_rate, 0.5))
        self.supporting_level, self.alike_level = self._level(self._rate), self._level(ALIKE_RATE)
        self._deviation = self._level(1e-4) - self._level(3e-3)  # About one, of strangers' scores.

    def holds(self, references: Sequence[np.ndarray]) -> bool:
        return self._matcher.holds(references)

    def _level(self, rate: float) -> float:
        return self._calibration.level(self._learnt_from, rate)

    def _is_tie(self, score: float, runner_up: float) -> bool:
        if stretched(runner_up) >= self._first_level:  # Either would be named, if enrolled alone.
            named_range = 1 - math.tanh(self._first_level)
            return math.sqrt(score) - math.sqrt(runner_up) < CLEAR_LEAD * named_range
        return stretched(score) - stretched(runner_up) < self._deviation

    def person(self, person_id: int) -> Person | None:
        place = self._places.get(person_id)
        return None if place is None else self.people[place]

    def scores(self, basis: np.ndarray) -> np.ndarray:
        """A subspace's score with each of `people`."""
        return self._matcher.scores(basis)

    def level_with(self, person_id: int, vector: np.ndarray) -> float:
        """One view's stretched score with one person."""
        return self._set_level(person_id, lone(vector))

    def supports(self, person_id: int, basis: np.ndarray) -> bool:
        """Whether a set bears out one given person, which takes less than earning their name."""
        return self._set_level(person_id, basis) >= self.supporting_level

    def _set_level(self, person_id: int, basis: np.ndarray) -> float:
        return stretched(self._matcher.score_of(self._places[person_id], basis))

    def judge(self, basis: np.ndarray, tries: int) -> Verdict:
        """Who an input subspace shows, on the visit's `tries`-th look."""
        best, score, runner_up, runner_up_score = self._matcher.best_two(basis)
        if best < 0:
            return Verdict(None, 0.0, Reason.UNKNOWN)
        nearest = self.people[best]
        # Someone who lingers gets more tries than the calibration's visits, so each counts less.
        stricter = LONE_VIEW if tries == 1 else 1 + tries // WINDOW
        needed = (
            self._level(self._comparison_rate / stricter) if stricter > 1 else self._first_level
        )
        if (level := stretched(score)) < needed:
            hopeful = level >= self._near_level and tries < ENOUGH_VIEWS
            reason = Reason.NEED_MORE_VIEWS if hopeful else Reason.UNKNOWN
            return Verdict(None, score, reason, nearest)
        if runner_up >= 0 and self._is_tie(score, runner_up_score):
            return Verdict(None, score, Reason.AMBIGUOUS, nearest)
        return Verdict(nearest, score, Reason.MATCH, nearest)

    def proves(
        self, person_id: int, basis: np.ndarray, newest: np.ndarray, tries: int, *, alone: bool
    ) -> bool:
        """Whether a set is this person at the door's level. A card's holder is matched `alone`."""
        if person_id not in self._places:
            return False
        scores, place = self._matcher.scores(basis), self._places[person_id]
        rate = min(
            DOOR_VISIT_RATE / DOOR_VISIT_CAUTION / (1 if alone else len(scores)),
            DOOR_COMPARISON_RATE / DOOR_COMPARISON_CAUTION,
        )
        score, scores[place] = float(scores[place]), 0
        return (
            stretched(score) >= self._level(rate / (1 + tries // WINDOW))
            and (alone or not self._is_tie(score, float(scores.max())))
            and self.level_with(person_id, newest) >= self._level(DOOR_VISIT_RATE)
        )

    def resembled(self, basis: np.ndarray) -> list[Person]:
        """Everyone whom this subspace would be named as, were they the best match."""
        scores = zip(self.people, self._matcher.scores(basis).tolist(), strict=True)
        return [person for person, score in scores if stretched(score) >= self._first_level]

    def someone_else(self, basis: np.ndarray, than: Person | None) -> Person | None:
        """Another enrolled person whom this subspace would be named as."""
        best, score, runner_up, runner_up_score = self._matcher.best_two(basis)
        if best >= 0 and self.people[best] == than:
            best, score = runner_up, runner_up_score
        return self.people[best] if best >= 0 and stretched(score) >= self._first_level else None
