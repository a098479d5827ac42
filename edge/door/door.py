"""The door's rules: from scenes and cards to decisions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from edge.door.approach import nearest_at_door
from edge.door.attempt import Attempt
from edge.door.lockout import Lockout
from edge.door.messages import Signal
from edge.door.settings import DoorSettings
from edge.gallery.records import Person
from edge.limits import TRACK_MEMORY_S
from edge.results import Reason
from edge.tracking.tracker import Scene

RESULT_SHOWN_S = 1.5  # Also the wait before another try.
CARD_VALID_S = 10.0
LOST_S = 0.35  # A face may be missed for this long without ending its attempt.
# Bad light or a queue is nobody's attack, so these refusals bring no lockout.
BLAMELESS = {
    Reason.TOO_DARK, Reason.TOO_BRIGHT, Reason.TOO_SMALL, Reason.BLURRED, Reason.CUT_OFF,
    Reason.TURNED_AWAY, Reason.SEVERAL_FACES, "card_needed",
}  # fmt: skip


@dataclass(frozen=True)
class Decision:
    allowed: bool
    reason: str
    at_s: float  # When the deciding frame was captured, or the card read.
    person: Person | None = None
    score: float | None = None


class Door:
    """`objection(person)` gives the reason why someone may not enter just now, or None.

    `random` must be unpredictable on a real door.
    """

    def __init__(
        self,
        settings: DoorSettings,
        objection: Callable[[Person], str | None],
        random: Random,
    ) -> None:
        self._settings, self._objection = settings, objection
        self._random, self._lockout = random, Lockout()
        self._attempt: Attempt | None = None
        self._card: tuple[Person, float] | None = None  # Its holder, and when it lapses.
        self._served: dict[int, float] = {}  # Those let in or barred, and when last seen since.
        self._result, self._result_until_s = Signal.IDLE, -math.inf
        self._captured_s = -math.inf

    def signal(self, now_s: float) -> Signal:
        if self._lockout.holds(now_s):
            return Signal.LOCKED_OUT
        if now_s < self._result_until_s:
            return self._result
        if self._attempt and now_s - self._attempt.seen_s < TRACK_MEMORY_S:
            return self._attempt.signal
        return Signal.LOOK if self._holder(now_s) else Signal.IDLE

    def present(self, holder: Person | None, at_s: float) -> list[Decision]:
        """A card or PIN was given. `holder` is None if it is nobody's."""
        if self._lockout.holds(at_s):
            return [Decision(False, "locked_out", at_s, holder)]
        self._attempt, self._card = None, None
        if holder is None:
            return self._refuse(Decision(False, "unknown_card", at_s))
        self._card, self._result_until_s = (holder, at_s + CARD_VALID_S), -math.inf
        self._served.pop(holder.id, None)
        return []

    def unserved(self, person_id: int, at_s: float) -> None:
        """A grant opened nothing, so this person may try afresh."""
        self._served.pop(person_id, None)
        self._result, self._result_until_s = Signal.REFUSED, at_s + RESULT_SHOWN_S

    def see(self, scene: Scene, captured_s: float) -> list[Decision]:
        if captured_s <= self._captured_s:  # A stuck camera repeats one frame.
            return []
        self._captured_s = captured_s
        self._remember_served(scene)
        if self._lockout.holds(captured_s) or captured_s < self._result_until_s:
            return []
        attempt, holder = self._attempt, self._holder(captured_s)
        visit = nearest_at_door(scene, self._settings, attempt.visit.id if attempt else None)
        if attempt and (visit is not attempt.visit or self._was_lost(attempt)):
            return self._interrupted(attempt, scene)
        person = holder or (visit.verdict.person if visit else None)
        if visit is None or (person and person.id in self._served):
            self._attempt = None
            return []
        attempt = attempt or Attempt(
            visit, scene.snapshot.method, self._settings, self._lockout, self._random
        )
        self._attempt = attempt
        if person and (objection := self._objection(person)):
            self._served[person.id] = captured_s  # Told once, and no lockout for others.
            return self._end(Decision(False, objection, captured_s, person, visit.verdict.score))
        if (finding := attempt.see(scene, holder)) is None:
            return []
        decision = Decision(
            finding.proven, str(finding.reason), captured_s, attempt.person, attempt.score
        )
        if not (decision.allowed and decision.person):
            return self._refuse(decision)
        self._served[decision.person.id] = captured_s
        self._lockout.forgive(decision.person.id)
        return self._end(decision)

    def _holder(self, now_s: float) -> Person | None:
        return self._card[0] if self._card and now_s < self._card[1] else None

    def _remember_served(self, scene: Scene) -> None:
        now_s = self._captured_s
        self._served = {who: s for who, s in self._served.items() if now_s - s < TRACK_MEMORY_S}
        for visit in scene.visits:
            if (person := visit.verdict.person) and person.id in self._served:
                self._served[person.id] = now_s

    def _was_lost(self, attempt: Attempt) -> bool:
        return self._captured_s - attempt.seen_s > (
            LOST_S if attempt.challenged else TRACK_MEMORY_S
        )

    def _interrupted(self, attempt: Attempt, scene: Scene) -> list[Decision]:
        if not scene.visits and not self._was_lost(attempt):
            return []
        self._attempt = None
        if not attempt.challenged:  # Only a passer-by.
            return []
        replaced = scene.visits and attempt.visit not in scene.visits
        reason = "changed_person" if replaced else "left"
        return self._refuse(Decision(False, reason, self._captured_s, attempt.person))

    def _end(self, decision: Decision) -> list[Decision]:
        self._attempt = self._card = None
        self._result = Signal.GRANTED if decision.allowed else Signal.REFUSED
        self._result_until_s = decision.at_s + RESULT_SHOWN_S
        return [decision]

    def _refuse(self, decision: Decision) -> list[Decision]:
        locks = decision.reason not in BLAMELESS and self._lockout.count_refusal(decision.at_s)
        return self._end(decision) + [Decision(False, "locked_out", decision.at_s)] * locks
