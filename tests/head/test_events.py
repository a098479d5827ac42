import math
import re
from random import Random

import pytest

import facespan
from edge.errors import UsageError
from edge.robot.attention import Attention
from edge.synthetic.scene import Figure
from edge.tracking.visit import Visit
from tests.head.tools import EMPTY, events_in, kinds
from tests.tools.people import ADA, BEN, STRANGERS, frame, take, visit


@pytest.fixture
def head(head, box):
    assert box.enroll("Ada", take(ADA)).enrolled
    return head


def test_a_visit_is_entered_identified_and_left(head):
    entered, identified, left = events_in(head, visit(ADA) + [EMPTY] * 25, camera="eye")
    assert entered == facespan.Entered(1, 0, "eye")
    assert (identified.kind, identified.track_id, identified.name) == ("identified", 1, "Ada")
    assert left == facespan.Left(1, 2.5, "Ada")


def test_a_stranger_has_a_place_but_no_name(head):
    report = head.see(frame(STRANGERS[0]), 0)
    assert kinds(report.events) == ["entered"]
    assert (report.primary.name, round(report.primary.bearing_deg)) == (None, 0)


@pytest.mark.parametrize("cover", [EMPTY, EMPTY * 0])
def test_fc13_a_short_occlusion_is_no_event(head, cover):
    frames = visit(ADA) + [cover] * 15 + visit(ADA)
    assert kinds(events_in(head, frames)) == ["entered", "identified"]


@pytest.mark.parametrize(("frames", "told"), [(10, []), (25, ["withdrawn", "identified"])])
def test_only_a_lasting_doubt_withdraws_a_name(head, monkeypatch, frames, told):
    events_in(head, visit(ADA))
    with monkeypatch.context() as doubting:
        doubting.setattr(Visit, "doubted", property(lambda _: True, lambda *_: None), False)
        events = events_in(head, [frame(ADA)] * frames, 0.6)
    assert kinds(events + events_in(head, visit(ADA), 0.6 + frames / 10)) == told


def test_fc07_a_removed_name_is_withdrawn_and_a_new_one_replaces_it(head, box):
    events_in(head, visit(ADA))
    box.rename("Ada", "Ada Roe")
    told = [(event.kind, event.name) for event in events_in(head, visit(ADA), 1)]
    assert told == [("withdrawn", "Ada"), ("identified", "Ada Roe")]
    assert head.forget("Ada Roe").name == "Ada Roe"
    told = [(event.kind, event.name) for event in events_in(head, visit(ADA), 2)]
    assert told == [("withdrawn", "Ada Roe")]


def test_fc12_tracks_leave_when_their_camera_stops(head):
    events_in(head, visit(ADA), camera="left")
    assert head.events(2.0) == []
    assert kinds(events_in(head, [EMPTY] * 12, 2.0, camera="right")) == ["left"]
    events_in(head, visit(ADA), 4)
    assert kinds(head.events(8)) == ["left"]
    assert head.events(9) == []


def test_a_frame_of_another_camera_may_be_a_little_older(head):
    head.see(frame(ADA), 1.0, camera="left")
    assert head.see(EMPTY, 0.95, camera="right").events == ()


@pytest.mark.parametrize("seed", range(3))
def test_each_tracks_events_keep_their_order_whatever_happens(head, seed):
    random, now_s, events = Random(seed), 0.0, []
    for _ in range(60):
        now_s += random.choice([0.1] * 8 + [0, 1.9, 3, -5])
        events += head.see(random.choice([*visit(ADA, 3), frame(BEN), EMPTY]), now_s).events
    events += head.events(now_s + 100)
    assert "identified" in kinds(events)
    for track_id in {event.track_id for event in events}:
        story = "".join(event.kind[0] for event in events if event.track_id == track_id)
        assert re.fullmatch("e(iw)*i?l", story)


def test_the_nearest_face_is_primary(head):
    report = head.see(frame(Figure(ADA, x=75, width=60), Figure(BEN, x=225, width=90)), 0)
    assert [t.bearing_deg > 0 for t in report.targets if t.primary] == [True]


def test_two_people_at_one_distance_never_swap():
    attention, random = Attention(), Random(0)
    scenes = ({who: random.gauss(1, 0.15) for who in (1, 2)} for _ in range(600))
    assert len({attention.primary(scene, n / 20) for n, scene in enumerate(scenes)}) == 1


def test_attention_moves_to_someone_long_nearer_or_from_someone_gone():
    attention = Attention()
    scenes = [{1: 2.0}] + [{1: 2.0, 2: 1.0}] * 6 + [{1: 2.0}] * 4
    primaries = [attention.primary(scene, n / 4) for n, scene in enumerate(scenes)]
    assert primaries == [1] * 5 + [2] * 4 + [1] * 2


def test_bad_times_and_a_replaced_head_are_refused(head, box):
    with pytest.raises(UsageError, match="now_s"):
        head.events(math.nan)
    box.head()
    with pytest.raises(UsageError, match="closed"):
        head.see(EMPTY, 0)
