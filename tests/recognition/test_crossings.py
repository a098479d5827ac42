"""Ids and names while people hide each other and the camera moves."""

from collections import Counter

import cv2
import pytest

import facespan
from benchmarks import crossings
from edge.finding.finder import Finder
from edge.packs.pack import Pack
from edge.synthetic.scene import Figure
from tests.tools.people import ADA, BEN, CY, DEE, STRANGERS, frame, names, play, take, visit


@pytest.fixture(scope="module")
def _enrolled(tmp_path_factory):
    with facespan.Recognizer(tmp_path_factory.mktemp("home")) as recognizer:
        for name, seed in ("Ada", ADA), ("Ben", BEN):
            assert recognizer.enroll(name, take(seed)).enrolled
        yield recognizer


@pytest.fixture
def box(_enrolled):
    _enrolled.end_tracks()
    return _enrolled


@pytest.fixture(scope="module")
def cast():
    finder, people = Finder(Pack.load()), {ADA: "Ada", BEN: "Ben", CY: None, DEE: None}
    return [crossings.actor_of(finder, name, visit(seed)) for seed, name in people.items()]


@pytest.mark.parametrize("kind", [kind for kind in crossings.KINDS if kind != "crowd"])
def test_drawn_people_keep_their_names_and_ids(box, cast, kind):
    counts = sum((crossings.play(box, cast, kind, seed) for seed in range(2)), Counter())
    assert counts["wrong names"] == counts["ids passed on"] == counts["id switches"] == 0
    assert counts["tracked"] >= 0.95 * counts["faces"] > 0
    assert counts["named"] >= 0.7 * counts["enrolled faces"]  # Smeared frames show no name.


def test_no_name_jumps_between_real_people_of_one_camera(shared, tmp_path):
    with facespan.Recognizer(tmp_path) as box:
        cast = crossings.essex_cast(box, shared / "data", 16)
        clips = [("crowd", 0), *((kind, seed) for kind in crossings.KINDS[:3] for seed in range(3))]
        counts = sum((crossings.play(box, cast, *clip) for clip in clips), Counter())
    assert counts["wrong names"] == 0
    assert counts["id switches"] <= 1
    assert counts["named"] >= 0.9 * counts["enrolled faces"] > 0


def test_a_face_too_poor_to_check_keeps_its_id_but_nobody_else_gets_its_name(box):
    smeared = cv2.GaussianBlur(frame(STRANGERS[0]), (0, 0), 5)
    played = play(box, [frame(ADA), smeared, frame(ADA)])
    assert names(played) == [["Ada"], [None], ["Ada"]]
    assert len({track.id for (track,) in played}) == 1


def test_fc26_a_stranger_who_follows_a_poor_view_gets_a_new_id(box):
    stranger = frame(STRANGERS[0])
    played = play(box, [frame(ADA), stranger // 14, stranger, stranger])
    assert names(played) == [["Ada"], [None], [None], [None]]
    assert played[0][0].id != played[2][0].id == played[3][0].id


@pytest.mark.parametrize("second", [BEN, CY, *STRANGERS[:2]])
def test_fc26_a_swap_is_noticed_at_once_after_a_name_has_long_been_settled(box, second):
    played = play(box, [frame(ADA, noise_seed=n % 3) for n in range(23)] + [frame(second)])
    assert names(played)[-2:] == [["Ada"], ["Ben" if second == BEN else None]]
    assert played[-1][0].id != played[-2][0].id


def test_two_strangers_who_change_places_unseen_keep_their_ids(box):
    def pair(left, right):
        return frame(Figure(left, x=80, width=70), Figure(right, x=240, width=70))

    before, _, after = play(box, [pair(CY, DEE), frame(), pair(DEE, CY)])
    ids = [[t.id for t in sorted(tracks, key=lambda t: t.box)] for tracks in (before, after)]
    assert len(ids[0]) == 2
    assert ids[1] == ids[0][::-1]
