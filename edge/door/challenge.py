"""Random, timed head turns, which a recording cannot know in advance."""

from random import Random

from edge.door.messages import Signal

MOVES = 3
# Face.turn from where the head started. A person's own left is the picture's right.
SIDES = {Signal.TURN_LEFT: 1, Signal.LOOK: 0, Signal.TURN_RIGHT: -1}
TURNED = 0.115  # About 20 degrees.
STILL_TURNED = 0.06
CENTRED = 0.06
STILL_CENTRED = 0.09
QUICKEST_S = 0.15  # Nobody answers a prompt sooner, so an earlier move was not an answer.
SLOWEST_S = 1.25
PAUSE_S = 0.5


class Challenge:
    """Each prompt names another of three head positions, once the last has been reached.

    One prompt, chosen at random, is kept waiting, and the head must wait too.
    """

    def __init__(self, random: Random, turn: float, started_s: float, moves: int = MOVES) -> None:
        self._origin, self._waiting = turn, random.randrange(moves)
        self._path = [Signal.LOOK]
        for _ in range(moves):
            self._path.append(random.choice([side for side in SIDES if side != self._path[-1]]))
        self._done = -1
        self._arrive(started_s)
        self.failure: str | None = None

    def _arrive(self, at_s: float) -> None:
        self._done += 1
        self._prompt_s = at_s + PAUSE_S * (self._done == self._waiting)
        self._now_s = at_s

    @property
    def passed(self) -> bool:
        return self._done == len(self._path) - 1 and self.failure is None

    @property
    def prompt(self) -> Signal:
        due = self._now_s >= self._prompt_s and self._done < len(self._path) - 1
        return self._path[self._done + due]

    def see(self, turn: float, captured_s: float) -> None:
        if self.passed or self.failure:
            return
        self._now_s, turn = captured_s, turn - self._origin
        here, target = (SIDES[side] for side in self._path[self._done : self._done + 2])
        waited_s = captured_s - self._prompt_s
        if waited_s < QUICKEST_S:
            if not (turn * here > STILL_TURNED if here else abs(turn) < STILL_CENTRED):
                self.failure = "moved_early"
        elif waited_s > SLOWEST_S:
            self.failure = "too_slow"
        elif turn * target >= TURNED if target else abs(turn) <= CENTRED:
            self._arrive(captured_s)
        elif abs(turn) >= TURNED and turn * here <= 0:
            self.failure = "wrong_turn"
