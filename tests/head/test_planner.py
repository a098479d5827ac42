from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facespan
from benchmarks.data import people_of
from benchmarks.planner import Outcome, simulate
from edge.deciding.snapshot import Snapshot, Verdict
from edge.door.door import Door
from edge.door.messages import Signal
from edge.door.settings import DoorSettings
from edge.enrolling.crops import crop_of
from edge.gallery.gallery import Gallery
from edge.picture import Picture
from edge.planning import planner
from edge.planning.enrolled import EnrolledPoses, poses_key
from edge.planning.hints import Hint
from edge.planning.plan import STEPS, Guess, Plan
from edge.planning.pose import Pose
from edge.results import Reason
from edge.synthetic.scene import Figure
from tests.tools import visitors
from tests.tools.people import ADA, BEN, STRANGERS, frame, play, take, visit


def first_hint(pose, *enrolled, trust=1.0):
    plan = Plan()
    plan.see(pose)
    return plan.hint(pose, 1, 0, Guess(np.array(enrolled, float), trust) if enrolled else None)


def obeyed(start, rank=1, guess=None):
    """How many steps someone who does as asked takes before nothing more is."""
    plan, here = Plan(), start
    for step in range(100):
        pose = Pose(here.real, here.imag)
        plan.see(pose)
        if (hint := plan.hint(pose, rank, step / 2, guess)) is None:
            return step
        here += -here / abs(here) * 12 if hint is Hint.FACE_CAMERA else STEPS[hint]
    raise AssertionError("the planner never gave up")


@pytest.mark.parametrize(
    ("pose", "enrolled", "hint"),
    [
        ((60, 0), (0, 0), "face_camera"),
        ((0, 0), (0, 18), "look_up"),
        ((0, 0), (0, -18), "look_down"),
        ((0, 0), (40, 0), "turn_left"),
        ((0, 0), (-40, 0), "turn_right"),
        ((-60, 0), (-20, 18), "turn_left"),
    ],
)
def test_it_leads_towards_the_poses_enrolled(pose, enrolled, hint):
    assert first_hint(Pose(*pose), enrolled) == hint


@given(st.floats(-70, 70), st.floats(-30, 30), st.floats(-45, 45), st.floats(-20, 20))
def test_it_gives_up_in_the_end(yaw, pitch, their_yaw, their_pitch):
    assert obeyed(complex(yaw, pitch), guess=Guess(np.array([[their_yaw, their_pitch]]), 0.8)) > 0


def test_a_richer_subspace_is_asked_for_less():
    assert obeyed(0j, rank=3) < obeyed(0j, rank=1)


@pytest.mark.parametrize("yaw", [0, 20, 50])
def test_noise_does_not_make_the_hint_flicker(yaw):
    plan, hints = Plan(), []
    for number, noise in enumerate(np.random.default_rng(0).normal(0, 1.5, (90, 2))):
        plan.see(pose := Pose(yaw + noise[0], noise[1]))
        hints.append(plan.hint(pose, 1, number / 30))
    assert sum(first != second for first, second in pairwise(hints)) <= 3


@pytest.mark.parametrize(
    ("figure", "hint"),
    [
        (Figure(ADA, width=28), Hint.COME_CLOSER),
        (Figure(ADA, brightness=0.08), Hint.MORE_LIGHT),
        (Figure(ADA, x=22), Hint.MOVE_LEFT),
        (Figure(ADA, x=298), Hint.MOVE_RIGHT),
    ],
)
def test_a_poor_view_gets_its_remedy(head, figure, hint):
    (target,) = head.see(frame(figure), 0).targets
    assert (target.hint, target.prompt) == (hint, hint.prompt)


def test_only_a_face_that_could_gain_a_name_is_asked_or_costs_anything(box, monkeypatch):
    assert box.process(frame(ADA), -9)[0].prompt is None
    box.enroll("Ada", take(ADA))
    assert box.process(frame(STRANGERS[0]), -5)[0].prompt in [hint.prompt for hint in STEPS]
    monkeypatch.delattr(planner, "pose_of")
    assert {(t.name, t.prompt) for (t,) in play(box, visit(ADA))} == {("Ada", None)}


def test_enrolled_poses_are_cached_and_an_older_gallery_gains_them(box, tmp_path):
    box.enroll("Ada", take(ADA))
    image = frame(Figure(BEN, turn_deg=20))
    with Gallery(tmp_path) as gallery:
        ben = gallery.add_take("Ben", [crop_of(Picture(image), box.detect(image)[0])])
        ((ada_id, poses),) = gallery.cached(poses_key()).items()
        assert np.ptp(poses[:, 0]) > 20
        assert EnrolledPoses(gallery).of(ben)[0, 0] > 3
        assert gallery.cached(poses_key()).keys() == {ada_id, ben.id}
        gallery.remove("Ben")
        assert EnrolledPoses(gallery).of(ben) is None


def signals_at_door(box, visitor, **settings):
    door, signals = Door(DoorSettings(**settings), lambda _: None, Random(0)), []
    box.end_tracks()
    for now_s in np.arange(60) / 10:
        signals.append(door.signal(now_s - 0.1))
        if decisions := door.see(box.observe(visitor.frame(signals[-1], now_s), now_s), now_s):
            return signals, decisions[0]
    raise AssertionError("the door never decided")


def test_a_doors_prompts_do_not_depend_on_who_is_enrolled(box, shared):
    data = shared / "data"
    stranger = visitors.row(data, "p08")
    alone, _ = signals_at_door(box, visitors.Person(stranger))
    assert {Signal.TURN_LEFT, Signal.TURN_RIGHT} & set(alone)
    for person, pan in ("p01", 45), ("p02", -45):
        box.enroll(person, [visitors.row(data, person, 1, "+30")[pan]])
        signals, decision = signals_at_door(box, visitors.Person(stranger))
        assert (signals, decision.allowed) == (alone, False)


@pytest.mark.parametrize("mirrored", [False, True])
def test_someone_named_only_after_a_turn_still_passes_the_challenge(
    tmp_path, shared, monkeypatch, mirrored
):
    data, judge = shared / "data", Snapshot.judge
    images = visitors.row(data, "p01")
    visitor = visitors.Person({p: np.fliplr(i) if mirrored else i for p, i in images.items()})

    def after_a_turn(*arguments):
        return judge(*arguments) if any(visitor.pans) else Verdict(None, 0.0, Reason.UNKNOWN)

    with facespan.Recognizer(tmp_path, liveness=True) as box:
        visitors.enrol(box, data, "p01")
        monkeypatch.setattr(Snapshot, "judge", after_a_turn)
        monkeypatch.setattr(Plan, "hint", lambda *_: Hint.TURN_LEFT)
        _, decision = signals_at_door(box, visitor, mirrored=mirrored)
    assert (decision.allowed, decision.reason) == (True, "challenge")
    assert next(filter(None, visitor.pans)) == (15 if mirrored else -15)


def test_the_closed_loop_in_short(shared):
    """Its lead over a frontal view comes from rare hard cases, which need the whole benchmark."""
    everyone = people_of(shared / "data/pointing04")
    ours, frontal, walk = map(Outcome.of, simulate(everyone, everyone[4:], galleries=4).values())
    assert ours.mean_steps <= walk.mean_steps / 2
    assert ours.mean_steps <= 1.1 * frontal.mean_steps
    assert ours.wrong_names <= frontal.wrong_names
