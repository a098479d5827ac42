"""Random, timed head turns, which a recording cannot know in advance."""

import math
from random import Random
from typing import NamedTuple

from edge.door.messages import Signal

STEPS = 4  # 3 x 3 x 3 x 2 = 54 equally likely challenges.
# Face.turn from where the head started. A person's own left is the picture's right.
SIDES = {Signal.TURN_LEFT: 1, Signal.LOOK: 0, Signal.TURN_RIGHT: -1}
TURNED, STILL_TURNED = 0.115, 0.06  # The first is about 20 degrees.
CENTRED, STILL_CENTRED = 0.06, 0.09
QUICKEST_S = 0.22  # Nobody answers a prompt sooner, so an earlier move was not an answer.
SLOWEST_S = 1.25
PAUSE_S = 0.5
# A recording that dawdles fits several challenges: it sits out a pause, or rests in the middle on
# its way across. People dawdle too, so that adds a move and is no failure.
LATE_S = PAUSE_S + QUICKEST_S - 0.06
RESTED_S = QUICKEST_S - 0.06
MOST_ADDED = 4


class Move(NamedTuple):
    to: Signal
    after_s: float


class Challenge:
    """Each step names one of three head positions. Naming the present one makes the head wait."""

    def __init__(self, random: Random, turn: float, started_s: float, steps: int = STEPS) -> None:
        self._random, self._origin = random, turn
        self._moves, pauses = [Move(Signal.LOOK, 0)], 0
        for _ in range(steps - 1):
            if (side := random.choice(list(SIDES))) == self._moves[-1].to:
                pauses += 1
            else:
                self._moves.append(Move(side, pauses * PAUSE_S))
                pauses = 0
        self._add_move(pauses * PAUSE_S)
        self._most_moves = len(self._moves) + MOST_ADDED
        self._reached, self._reached_s, self._now_s = 0, started_s, started_s
        self._dawdled, self._centred_s = False, math.inf
        self.failure: str | None = None

    def extend(self) -> None:
        """Ask for one more move, unless MOST_ADDED have been."""
        if len(self._moves) < self._most_moves:
            self._add_move(self._random.choice([0, PAUSE_S]))

    def _add_move(self, after_s: float) -> None:
        others = [side for side in SIDES if side != self._moves[-1].to]
        self._moves.append(Move(self._random.choice(others), after_s))

    @property
    def passed(self) -> bool:
        return self._reached == len(self._moves) - 1

    @property
    def prompt(self) -> Signal:
        return self._moves[self._reached + (not self.passed and self._waited_s >= 0)].to

    @property
    def _waited_s(self) -> float:
        """Since the next move was asked for. Negative during a pause."""
        return round(self._now_s - self._reached_s - self._moves[self._reached + 1].after_s, 6)

    def see(self, turn: float, captured_s: float) -> None:
        if self.passed or self.failure:
            return
        self._now_s, turn = captured_s, turn - self._origin
        here, target = (SIDES[move.to] for move in self._moves[self._reached : self._reached + 2])
        stayed = turn * here > STILL_TURNED if here else abs(turn) < STILL_CENTRED
        if here and abs(turn) <= CENTRED:
            self._centred_s = min(self._centred_s, captured_s)
        rested = captured_s - self._centred_s >= RESTED_S and abs(turn) <= CENTRED
        if (rested or (stayed and self._waited_s >= LATE_S)) and not self._dawdled:
            self._dawdled = True
            self.extend()
        if self._waited_s < QUICKEST_S:
            self.failure = None if stayed else "moved_early"
        elif self._waited_s > SLOWEST_S:
            self.failure = "too_slow"
        elif turn * target >= TURNED if target else abs(turn) <= CENTRED:
            self._reached, self._reached_s = self._reached + 1, captured_s
            self._dawdled, self._centred_s = False, math.inf
        elif abs(turn) >= TURNED and turn * here <= 0:
            self.failure = "wrong_turn"
