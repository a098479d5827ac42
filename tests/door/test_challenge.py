import itertools
from random import Random

import pytest

from edge.door.challenge import SIDES, STEPS, Challenge
from edge.door.lockout import (
    FAILURES_REMEMBERED_S,
    LOCKOUT_S,
    MOST_STEPS,
    REFUSALS,
    WITHIN_S,
    Lockout,
)
from edge.door.messages import Signal
from tests.tools.visitors import FPS, PANS, Person, Recording

TURNS = {pan: -pan / 150 for pan in PANS}  # What the finder measures, without the pictures.


def outcome(visitor, seed, fps=FPS):
    first = visitor.frame(Signal.LOOK, 0)
    challenge = Challenge(Random(seed), first, 0)
    for now_s in (number / fps for number in range(1, 200)):
        challenge.see(visitor.frame(challenge.prompt, now_s), now_s)
        if challenge.passed or challenge.failure:
            return challenge.failure
    raise AssertionError("a challenge must end by itself")


def test_someone_who_follows_the_prompts_passes():
    assert {outcome(Person(TURNS, seed), seed) for seed in range(300)} == {None}


def test_turning_the_wrong_way_or_not_at_all_never_passes():
    assert {outcome(Person(TURNS, seed, wrong_way=True), seed) for seed in range(300)} == {
        "wrong_turn"
    }
    assert {outcome(Recording(TURNS, [0]), seed) for seed in range(50)} == {"too_slow"}


@pytest.mark.parametrize("dwell", range(1, 13))
def test_a_looped_sweep_passes_under_1_in_50(dwell):
    sweep = [0] * dwell + [15] + [30] * dwell + [15]
    pans = sweep + [-pan for pan in sweep]
    starts = itertools.cycle(at for at, pan in enumerate(pans) if abs(pan) <= 15)
    passes = sum(
        outcome(Recording(TURNS, pans, next(starts)), seed) is None for seed in range(3000)
    )
    assert passes < 3000 / 50


def test_every_prompt_is_used_and_left_is_the_pictures_right():
    assert {Challenge(Random(seed), 0, 0).prompt for seed in range(40)} == set(SIDES)
    assert TURNS[-30] * SIDES[Signal.TURN_LEFT] > 0


def test_only_refusals_close_together_lock_out():
    lockout = Lockout()
    assert not any(lockout.count_refusal(n * WITHIN_S / 2) for n in range(20))
    assert [lockout.count_refusal(9000 + n) for n in range(REFUSALS)][-2:] == [False, True]
    assert lockout.holds(9000 + LOCKOUT_S)
    assert not lockout.holds(9000 + REFUSALS + LOCKOUT_S)


def test_challenges_grow_until_one_is_passed_or_an_hour_goes_by():
    lockout = Lockout()
    assert [lockout.begin_challenge(1, n) for n in range(6)] == [4, 5, 6, 7, MOST_STEPS, MOST_STEPS]
    assert (
        lockout.begin_challenge(2, 6)
        == lockout.begin_challenge(1, 6 + FAILURES_REMEMBERED_S)
        == STEPS
    )
    lockout.forgive(2)
    assert lockout.begin_challenge(2, 7) == STEPS


def test_a_looped_recording_of_a_passed_challenge_passes_under_1_in_50():
    passes = 0
    for seed in range(3000):
        person = Person(TURNS, seed)
        assert outcome(person, seed) is None
        pans = [*person.pans, person.pan // 2 // 15 * 15, 0]
        start = Random(seed).choice([at for at, pan in enumerate(pans) if abs(pan) <= 15])
        passes += outcome(Recording(TURNS, pans, start), -seed - 9000) is None
    assert passes < 3000 / 50


def test_a_slow_person_is_asked_more_and_passes(monkeypatch):
    monkeypatch.setattr("tests.tools.visitors.REACTION_S", (0.7, 0.8))
    people = [Person(TURNS, seed) for seed in range(50)]
    assert {outcome(person, seed) for seed, person in enumerate(people)} == {None}
    assert min(len(person.pans) for person in people) > 3 * FPS
