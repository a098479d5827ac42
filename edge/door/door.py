"""The door's rules: from scenes and cards to decisions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from weakref import WeakKeyDictionary

from edge.door.approach import nearest_at_door
from edge.door.attempt import Attempt
from edge.door.lockout import Lockout
from edge.door.messages import Signal
from edge.door.settings import DoorSettings
from edge.gallery.records import Person
from edge.limits import TRACK_MEMORY_S
from edge.results import Reason
from edge.tracking.tracker import Scene
from edge.tracking.visit import Visit

RESULT_SHOWN_S = 1.5  # Also the wait before another try.
CARD_VALID_S = 10.0
LOST_S = 0.5  # A face may be missed for this long without ending its challenge.
TRIES_A_VISIT = 3  # Then a face is left alone, so that someone waiting locks nobody out.
# Bad light or a queue is nobody's attack, so these bring no lockout unless they end a challenge.
BLAMELESS = {
    Reason.TOO_DARK, Reason.TOO_BRIGHT, Reason.TOO_SMALL, Reason.BLURRED, Reason.CUT_OFF,
    Reason.TURNED_AWAY, Reason.SEVERAL_FACES, Reason.NO_FACE, "card_needed",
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

    `random` must be unpredictable on a real door. A `lockout` may be that of an earlier door.
    """

    def __init__(
        self,
        settings: DoorSettings,
        objection: Callable[[Person], str | None],
        random: Random,
        lockout: Lockout | None = None,
    ) -> None:
        self._settings, self._objection = settings, objection
        self._random, self._lockout = random, lockout or Lockout()
        self._attempt: Attempt | None = None
        self._card: tuple[Person, float] | None = None  # Its holder, and when it lapses.
        # By person, when they were last seen: those let in, and those told that they may not enter.
        self._served: dict[int, float] = {}
        self._barred: dict[int, float] = {}
        self._refusals = WeakKeyDictionary[Visit, int]()
        self._result, self._result_until_s = Signal.IDLE, -math.inf
        self._captured_s = -math.inf

    def signal(self, now_s: float) -> Signal:
        if self._lockout.holds(now_s):
            return Signal.LOCKED_OUT
        if now_s < self._result_until_s:
            return self._result
        if self._attempt and now_s - self._attempt.seen_s < TRACK_MEMORY_S:
            return self._attempt.signal
        return Signal.LOOK if self.holder(now_s) else Signal.IDLE

    def present(self, holder: Person | None, at_s: float) -> list[Decision]:
        """A card or PIN was given. `holder` is None if it is nobody's."""
        if self._lockout.holds(at_s):
            return [Decision(False, "locked_out", at_s, holder)]
        self._attempt, self._card = None, None
        if holder is None:
            return self._refuse(Decision(False, "unknown_card", at_s))
        self._card, self._result_until_s = (holder, at_s + CARD_VALID_S), -math.inf
        self._served.pop(holder.id, None)
        self._barred.pop(holder.id, None)
        return []

    def unserved(self, person_id: int, at_s: float) -> None:
        """A grant opened nothing, so this person may try afresh."""
        self._served.pop(person_id, None)
        self._result, self._result_until_s = Signal.REFUSED, at_s + RESULT_SHOWN_S

    def see(self, scene: Scene, captured_s: float) -> list[Decision]:
        if captured_s <= self._captured_s:  # A stuck camera repeats one frame.
            return []
        self._captured_s = captured_s
        self._served, self._barred = (
            self._still_here(d, scene) for d in (self._served, self._barred)
        )
        if self._lockout.holds(captured_s) or captured_s < self._result_until_s:
            return []
        attempt, holder = self._attempt, self.holder(captured_s)
        if self._card and not holder:
            return self._refuse(Decision(False, Reason.NO_FACE.value, captured_s, self._card[0]))
        visit = nearest_at_door(scene, self._settings, attempt.visit.id if attempt else None)
        if attempt and (visit is not attempt.visit or self._was_lost(attempt)):
            return self._interrupted(attempt, scene, visit)
        self._attempt = None
        if visit is None or (not holder and self._refusals.get(visit, 0) >= TRIES_A_VISIT):
            return []
        person = holder or visit.verdict.person
        objection = self._objection(person) if person else None
        if person and (person.id in self._served or (objection and person.id in self._barred)):
            return []
        if person and objection:
            self._barred[person.id] = captured_s  # Told once, and no lockout for others.
            return self._end(Decision(False, objection, captured_s, person, visit.verdict.score))
        self._attempt = attempt = attempt or Attempt(
            visit, scene.snapshot.method, self._settings, self._lockout, self._random
        )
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

    def holder(self, now_s: float) -> Person | None:
        """Whose card or PIN awaits their face."""
        return self._card[0] if self._card and now_s < self._card[1] else None

    def _still_here(self, seen_s: dict[int, float], scene: Scene) -> dict[int, float]:
        in_view = {visit.verdict.person.id for visit in scene.visits if visit.verdict.person}
        return {
            person_id: self._captured_s if person_id in in_view else last_s
            for person_id, last_s in seen_s.items()
            if self._captured_s - last_s < TRACK_MEMORY_S
        }

    def _was_lost(self, attempt: Attempt) -> bool:
        allowed_s = LOST_S if attempt.challenged else TRACK_MEMORY_S
        return self._captured_s - attempt.seen_s > allowed_s

    def _interrupted(self, attempt: Attempt, scene: Scene, other: Visit | None) -> list[Decision]:
        if other is None and attempt.visit not in scene.visits and not self._was_lost(attempt):
            return []
        if not attempt.challenged:  # Only a passer-by.
            self._attempt = None
            return []
        reason = "left" if other in (None, attempt.visit) else "changed_person"
        return self._refuse(Decision(False, reason, self._captured_s, attempt.person))

    def _end(self, decision: Decision) -> list[Decision]:
        self._attempt = self._card = None
        self._result = Signal.GRANTED if decision.allowed else Signal.REFUSED
        self._result_until_s = decision.at_s + RESULT_SHOWN_S
        return [decision]

    def _refuse(self, decision: Decision) -> list[Decision]:
        blamed = decision.reason not in BLAMELESS
        if attempt := self._attempt:
            self._refusals[attempt.visit] = self._refusals.get(attempt.visit, 0) + 1
            blamed |= attempt.challenged
        locks = blamed and self._lockout.count_refusal(decision.at_s)
        return self._end(decision) + [Decision(False, "locked_out", decision.at_s)] * locks
