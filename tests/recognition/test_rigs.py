"""Several cameras: pooled as a rig, and run on several threads."""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import facespan
from edge.errors import UsageError
from edge.finding.finder import Finder
from edge.liveness.passive import Evidence
from edge.synthetic.scene import Figure
from tests.tools.people import ADA, BEN, CY, DEE, STRANGERS, frame, take

RIG = ["left", "right"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with facespan.Recognizer(folder) as recognizer:
        for name, seed in ("Ada", ADA), ("Ben", BEN):
            assert recognizer.enroll(name, take(seed)).enrolled
    return folder


@pytest.fixture
def box(home):
    with facespan.Recognizer(home, rigs=[RIG]) as recognizer:
        yield recognizer


def from_side(seed, turn_deg, **place):
    return Figure(seed, turn_deg=turn_deg, light=0.2, **place)


def right_after_left(box, left, right, right_s=0.0, camera="right"):
    """The second camera's visits, from left to right."""
    box.end_tracks()
    box.process(frame(*left), 0, camera="left")
    visits = box.observe(frame(*right), right_s, camera=camera).visits
    return sorted(visits, key=lambda visit: visit.face.box)


def test_two_views_of_one_person_make_one_subspace_with_a_better_score(box):
    views = [from_side(ADA, -14)], [from_side(ADA, 14)]
    (alone,) = right_after_left(box, *views, camera="another")
    (pooled,) = right_after_left(box, *views)
    assert (alone.cameras, pooled.cameras, pooled.track("").name) == (1, 2, "Ada")
    assert pooled.verdict.score > alone.verdict.score
    (first,) = box.observe(frame(*views[0]), 0.1, camera="left").visits
    assert (first.cameras, first.tries, first.id != pooled.id) == (2, 1, True)
    assert first.verdict.score == pytest.approx(pooled.verdict.score, abs=1e-4)


def test_two_people_are_never_pooled(box):
    for first, second in itertools.permutations([ADA, BEN, CY, DEE, *STRANGERS[:3]], 2):
        (visit,) = right_after_left(box, [first], [second])
        assert (visit.cameras, visit.track("").name) == (1, {ADA: "Ada", BEN: "Ben"}.get(second))


def test_each_of_several_people_is_pooled_with_their_own_view(box):
    left = [from_side(ADA, -8, x=80, width=70), from_side(CY, -8, x=240, width=70)]
    right = [from_side(CY, 8, x=80, width=70), from_side(ADA, 8, x=240, width=70)]
    visits = right_after_left(box, left, right)
    assert [(visit.cameras, visit.track("").name) for visit in visits] == [(2, None), (2, "Ada")]


def test_nobody_is_pooled_where_either_camera_sees_a_double(box):
    double = [Figure(ADA, x=80, width=70), Figure(ADA, x=240, width=70)]
    assert [visit.cameras for visit in right_after_left(box, double, [ADA])] == [1]
    assert [visit.cameras for visit in right_after_left(box, [ADA], double)] == [1, 1]


def test_a_stalled_camera_is_left_out(box):
    assert [visit.cameras for visit in right_after_left(box, [ADA], [ADA], 1.0)] == [1]


def test_a_face_too_poor_to_check_gets_no_name_from_another_camera(box):
    (visit,) = right_after_left(box, [ADA], [Figure(ADA, width=25)])
    assert (visit.cameras, visit.track("").reason) == (1, "too_small")


@pytest.mark.parametrize(("live", "cameras"), [(True, 2), (False, 1)])
def test_fc08_liveness_stays_with_its_camera_and_a_spoof_is_not_pooled(
    home, monkeypatch, live, cameras
):
    with facespan.Recognizer(home, rigs=[RIG], liveness=True) as box:
        (first,) = box.observe(frame(ADA), 0, camera="left").visits
        judged = property(lambda evidence: live if evidence is first._liveness else None)
        monkeypatch.setattr(Evidence, "live", judged)
        (second,) = box.observe(frame(ADA), 0, camera="right").visits
        assert (first.live, second.live, second.cameras) == (live, None, cameras)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rigs": RIG}, "a rig is a list"),
        ({"rigs": [["left"]]}, "a rig is a list"),
        ({"rigs": [[0, 1]]}, "a rig is a list"),
        ({"rigs": None}, "a rig is a list"),
        ({"rigs": [RIG, ["right", "top"]]}, "'right' is listed twice"),
        ({"threads": 0}, "threads must be"),
        ({"threads": 1.5}, "threads must be"),
    ],
)
def test_senseless_settings_are_refused(home, settings, cause):
    with pytest.raises(UsageError, match=cause):
        facespan.Recognizer(home, **settings)


def crowd(number):
    people = enumerate([ADA, CY, BEN, DEE])
    figures = [Figure(p, x=90 + 140 * n + 9 * number, turn_deg=7 * number - 14) for n, p in people]
    return frame(*figures, size=(640, 240))


def followed(box, camera):
    return [box.process(crowd(n), n / 5, camera=camera) for n in range(5)]


@pytest.fixture
def _restless_threads():
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval_s)


@pytest.mark.usefixtures("_restless_threads")
def test_threads_change_no_result(home):
    def but_for_ids(played):
        return [[replace(track, id=0, camera="") for track in tracks] for tracks in played]

    with facespan.Recognizer(home, liveness=True) as box:
        serial = followed(box, "")
    assert [len(tracks) for tracks in serial] == [4] * 5
    with facespan.Recognizer(home, liveness=True, threads=3) as box:
        assert followed(box, "") == serial
        with ThreadPoolExecutor(4) as pool:
            cameras = list(pool.map(lambda camera: followed(box, camera), "abcd"))
    assert [but_for_ids(played) for played in cameras] == [but_for_ids(serial)] * 4
    assert len({track.id for played in cameras for tracks in played for track in tracks}) == 16


def meeting_in(monkeypatch, method):
    """Make a method of the finder wait until two threads are in it."""
    both, original = threading.Barrier(2, timeout=30), getattr(Finder, method)
    monkeypatch.setattr(Finder, method, lambda *given: (both.wait(), original(*given))[1])


def test_two_cameras_run_at_once(box, monkeypatch):
    meeting_in(monkeypatch, "propose")
    with ThreadPoolExecutor(2) as pool:
        played = pool.map(lambda camera: box.process(frame(ADA), 0, camera=camera), "ab")
        assert [track.name for (track,) in played] == ["Ada", "Ada"]


def test_two_faces_of_a_frame_run_at_once(home, monkeypatch):
    both = frame(Figure(ADA, x=80, width=70), Figure(BEN, x=240, width=70))
    with facespan.Recognizer(home, threads=2) as box:
        box.process(both, 0)
        meeting_in(monkeypatch, "follow")
        assert {track.name for track in box.process(both, 0.1)} == {"Ada", "Ben"}
