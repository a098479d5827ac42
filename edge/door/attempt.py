"""One try at the door by one followed face: is this who it seems, in person?"""

import math
from random import Random
from typing import NamedTuple

from edge.deciding.method import Method
from edge.door.approach import faces_camera, is_crowded
from edge.door.challenge import Challenge
from edge.door.lockout import Lockout
from edge.door.messages import Signal
from edge.door.settings import DoorSettings, Proof
from edge.gallery.records import Person
from edge.liveness.solid import Turning
from edge.model import View
from edge.planning.hints import Hint
from edge.planning.planner import Planner
from edge.results import Reason
from edge.tracking.tracker import Scene
from edge.tracking.visit import Visit

PATIENCE_S = 3.0  # For a name.
SIGNS_AWAITED_S = 5.0
CARD_PATIENCE_S = 8.0
AFTER_CHALLENGE_S = 1.5
STEADY_TURN, STEADY_S = 0.04, 0.19  # Moves are measured from where the head first rests.
GUIDED_FROM_S = 1.0  # From now until PATIENCE_S, a face with no name is asked to turn.
RETURN_S = 0.8  # For someone who was asked to turn to face the camera again.
TURNS = {Hint.TURN_LEFT: Signal.TURN_LEFT, Hint.TURN_RIGHT: Signal.TURN_RIGHT}
MIRRORED_TURNS = {Hint.TURN_LEFT: Signal.TURN_RIGHT, Hint.TURN_RIGHT: Signal.TURN_LEFT}


class Finding(NamedTuple):
    proven: bool
    reason: str


class Attempt:
    """Only views taken during the attempt count, so a face shown earlier proves nothing."""

    def __init__(
        self, visit: Visit, method: Method, settings: DoorSettings, lockout: Lockout, random: Random
    ) -> None:
        self.visit, self.signal, self.score = visit, Signal.LOOK, 0.0
        self.person: Person | None = None
        self._settings, self._lockout, self._random = settings, lockout, random
        self._first_s = self._since_s = self.seen_s = visit.seen_s
        self._views, self._tries = method.new_input(), 0
        self._last_view: View | None = None
        self._challenge: Challenge | None = None
        self._turning = Turning()
        self._rest = math.inf, 0.0  # A turn, and since when the head has kept to it.
        # With no gallery, so that its prompts tell nothing of anyone. No lamp can ask for a nod.
        self._planner = Planner(nods=False)
        self._guided_s = -math.inf  # When it last had a turn shown.

    @property
    def challenged(self) -> bool:
        return self._challenge is not None

    def see(self, scene: Scene, holder: Person | None) -> Finding | None:
        """None while undecided. `holder` is whose card or PIN was just given."""
        finding = self._examine(scene, holder)
        # The first few looks can mistake a person for a print, so that verdict waits until the end.
        return Finding(False, Reason.SPOOF) if finding and self.visit.live is False else finding

    def _examine(self, scene: Scene, holder: Person | None) -> Finding | None:
        if self._guided_s == self.seen_s:  # The planner's prompt lasts only while it is renewed.
            self.signal = Signal.LOOK
        visit, self.seen_s = self.visit, self.visit.seen_s
        if visit.view is not None and visit.view is not self._last_view:
            self._views.add(visit.view.vector)
            self._last_view, self._tries = visit.view, self._tries + 1
        self.score = visit.verdict.score
        if self.challenged and not _same(self.person, visit.verdict.person):
            return Finding(False, "changed_person")
        self.person = holder or visit.verdict.person
        if is_crowded(scene, visit):
            doubt = Finding(False, Reason.SEVERAL_FACES)
            return doubt if self.challenged else self._after(PATIENCE_S, doubt)
        if holder is not None:
            return self._verify(scene, holder, "card", PATIENCE_S)
        if self._settings.proof == Proof.CARD:
            self.signal = Signal.SHOW_CARD
            return self._after(CARD_PATIENCE_S, Finding(False, "card_needed"))
        if self.person is None:
            self._guide(scene)
            return self._after(PATIENCE_S, Finding(False, visit.verdict.reason))
        if self.seen_s - self._guided_s < RETURN_S:
            # A late answer to the planner would look like a wrong answer to the challenge.
            self._since_s = self.seen_s
            return None
        if self._settings.proof == Proof.PASSIVE:
            return self._verify(scene, self.person, "passive", PATIENCE_S)
        return self._run_challenge(scene, self.person)

    def _guide(self, scene: Scene) -> None:
        hint = self._planner.hint(scene, self.visit)
        turns = MIRRORED_TURNS if self._settings.mirrored else TURNS
        if hint in turns and GUIDED_FROM_S <= self.seen_s - self._first_s <= PATIENCE_S:
            self.signal, self._guided_s = turns[hint], self.seen_s

    def _after(self, patience_s: float, finding: Finding) -> Finding | None:
        return finding if self.visit.seen_s - self._since_s > patience_s else None

    def _run_challenge(self, scene: Scene, person: Person) -> Finding | None:
        face, now_s = self.visit.face, self.visit.seen_s
        turn = -face.turn.real if self._settings.mirrored else face.turn.real
        if self._challenge is None:
            if abs(turn - self._rest[0]) > STEADY_TURN:
                self._rest = turn, now_s
            if not faces_camera(self.visit) or now_s - self._rest[1] < STEADY_S:
                return self._after(PATIENCE_S, Finding(False, Reason.TURNED_AWAY))
            steps = self._lockout.begin_challenge(person.id, now_s)
            self._challenge = Challenge(self._random, turn, now_s, steps)
        self._turning.add(scene.picture, face)
        if not self._challenge.passed:
            self._challenge.see(turn, now_s)
            if self._challenge.passed and not self._turning.solid:
                self._challenge.extend()
            self.signal, self._since_s = self._challenge.prompt, now_s
        if self._challenge.failure:
            return Finding(False, self._challenge.failure)
        if not self._challenge.passed:
            return None
        self.signal = Signal.LOOK
        if not self._turning.solid:
            return self._after(AFTER_CHALLENGE_S, Finding(False, "not_solid"))
        return self._verify(scene, person, "challenge", AFTER_CHALLENGE_S)

    def _verify(
        self, scene: Scene, person: Person, proof: str, patience_s: float
    ) -> Finding | None:
        """The door's stricter match, of the set and of the newest view, and the passive check."""
        snapshot, view, alone = scene.snapshot, self.visit.view, proof == "card"
        if view is None or not snapshot.proves(
            person.id, self._views.basis, view.vector, self._tries, alone=alone
        ):
            return self._after(
                patience_s, Finding(False, "not_card_holder" if alone else "not_sure_enough")
            )
        if self.visit.live is False:
            return self._after(patience_s, Finding(False, Reason.SPOOF))
        # A solid head that followed the prompts is a better sign of life than the passive ones.
        if self.visit.live is not True and proof != "challenge":
            # Someone who stands still before a plain wall shows no sign until asked to turn.
            seconds = int(self.visit.seen_s - self._since_s)
            self.signal = (Signal.LOOK, Signal.TURN_LEFT, Signal.TURN_RIGHT)[seconds % 3]
            return self._after(SIGNS_AWAITED_S, Finding(False, Reason.LIVENESS_UNPROVEN))
        return Finding(True, proof)


def _same(first: Person | None, second: Person | None) -> bool:
    return first is not None and second is not None and first.id == second.id
