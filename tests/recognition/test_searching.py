"""Searching little, and still missing nobody."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facespan
from benchmarks.crossings import BUST, OUTLINE, actor_of
from benchmarks.data import frames_of, people_of, takes_of
from edge.finding.face import CENTRE, WIDTH, Placement
from edge.finding.finder import Finder
from edge.finding.pyramid import Pyramid
from edge.finding.scanner import TILE, TILE_OVERLAP, far_tiles
from edge.packs.pack import Pack
from edge.synthetic.scene import Figure
from edge.tracking.motion import Change, Sketch
from tests.tools.people import ADA, BEN, CY, frame, names, play, take

VGA = 640, 480


@pytest.fixture
def box(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        assert recognizer.enroll("Ada", take(ADA)).enrolled
        yield recognizer


@pytest.fixture
def searches(monkeypatch):
    calls, propose = [], Finder.propose
    monkeypatch.setattr(Finder, "propose", lambda *given: calls.append(1) or propose(*given))
    return calls


def at_30_fps(box, frames):
    return [box.process(each, n / 30) for n, each in enumerate(frames)]


def empty(count):
    return [frame(size=VGA, noise_seed=n % 4) for n in range(count)]


def test_an_empty_scene_is_searched_once_a_second_and_a_face_at_once(box, searches):
    played = at_30_fps(box, [*empty(75), frame(Figure(ADA, width=44), size=VGA)])
    assert names(played) == [[]] * 75 + [["Ada"]]
    assert len(searches) == 4


def test_something_that_keeps_moving_is_searched_ten_times_a_second(box, searches):
    frames = [cv2.circle(f, (500, 5 * n), 20, (0, 0, 0), -1) for n, f in enumerate(empty(60))]
    played = at_30_fps(box, frames + [frame(ADA, size=VGA)] * 3)
    assert names(played)[-1] == ["Ada"]
    assert 20 <= len(searches) <= 25


def test_a_face_that_appears_too_slowly_to_show_between_two_frames_is_found(box, monkeypatch):
    monkeypatch.setattr("edge.tracking.search.SWEEP_EVERY_S", 1e6)
    room, ada = frame(), frame(ADA)
    frames = [cv2.addWeighted(room, 1 - share, ada, share, 0) for share in np.linspace(0, 1, 100)]
    assert Change(*(Sketch(Pyramid(f[..., 1])) for f in frames[50:52])).share == 0
    assert at_30_fps(box, frames)[-1] != []


def test_a_still_face_that_a_search_missed_is_found_within_a_second(box, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("edge.finding.finder.SURE_SCORE", 2)
        assert box.process(frame(ADA), 0) == []
    assert names(at_30_fps(box, [frame(ADA)] * 31))[-1] == ["Ada"]


def test_unrelated_photos_in_a_row_are_each_searched(box):
    rng = np.random.default_rng(0)
    pair = frame(Figure(ADA), Figure(CY, x=45, width=50)) // 2
    blank = [cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (320, 240)) for _ in range(6)]
    photos = [*blank, frame(Figure(BEN, x=60)), frame(ADA), pair, frame(ADA, size=VGA)]
    played = [box.process(photo, n / 1000) for n, photo in enumerate(photos)]
    assert names(played)[6:] == [[None], ["Ada"], ["Ada", None], ["Ada"]]


@pytest.mark.parametrize("place", [(30, 30), (228, 240), (430, 250), (610, 440)])
def test_a_far_face_is_tracked_and_asked_closer_but_not_named(box, place):
    played = play(box, empty(3) + [frame(Figure(ADA, *place, width=25), size=VGA)] * 10)
    assert played[9] != []
    assert {(t.id, t.name, t.reason, t.prompt) for tracks in played for t in tracks} == {
        (1, None, "too_small", "Come closer.")
    }


def test_a_far_face_is_found_in_one_photo_and_beside_a_followed_face(box):
    far = Figure(CY, x=560, y=380, width=25)
    assert [track.reason for track in box.process(frame(far, size=VGA), -10)] == ["too_small"]
    assert names(play(box, [frame(Figure(ADA), far, size=VGA)] * 35))[-1] == ["Ada", None]


def test_one_track_lasts_from_afar_until_it_is_named(box):
    widths = np.geomspace(22, 90, 14)
    played = play(box, [frame(Figure(ADA, x=100 + width, width=width)) for width in widths])
    assert [[track.id for track in tracks] for tracks in played] == [[1]] * 14
    assert (played[0][0].reason, played[-1][0].name) == ("too_small", "Ada")


def test_faces_outside_a_zone_get_no_track(box, tmp_path):
    both = frame(Figure(ADA, x=80, width=70), Figure(BEN, x=240, width=70))
    cameras = {"left": facespan.Camera(zone=(0, 0, 0.5, 1))}
    with facespan.Recognizer(tmp_path, cameras=cameras) as zoned:
        assert len(zoned.process(both, 0)) == 2
        assert [track.name for track in zoned.process(both, 0, camera="left")] == ["Ada"]
        walk = [frame(Figure(ADA, x=x, width=70)) for x in (135, 150, 170, 185)]
        played = [zoned.process(each, 5 + n / 10, camera="left") for n, each in enumerate(walk)]
    assert names(played) == [["Ada"], ["Ada"], [], []]


@given(st.integers(2, 2200), st.integers(2, 1200))
def test_far_tiles_cover_their_level_and_overlap(width, height):
    tiles = far_tiles(Pyramid(np.empty((height, width), np.uint8)))
    level, _, _, *lengths = tiles[0]
    for starts, length, side in zip(
        (sorted({tile.left for tile in tiles}), sorted({tile.top for tile in tiles})),
        lengths,
        (width >> level, height >> level),
        strict=True,
    ):
        assert (starts[0], starts[-1] + length) == (0, side)
        assert length <= TILE
        assert (np.diff(starts) <= length - TILE_OVERLAP).all()


@pytest.mark.parametrize("shift", [40, -75, 30j, 50 - 24j])
def test_the_cameras_move_is_measured(shift):
    room = cv2.resize(np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8), (1000, 800))
    views = (cv2.getRectSubPix(room, VGA, (500 - at.real, 400 - at.imag)) for at in (0, shift))
    assert abs(Change(*(Sketch(Pyramid(view)) for view in views)).shift - shift) < 6


def test_the_walk_in_video_has_a_track_for_each_face_that_is_put_in_and_none_for_backs(
    shared, tmp_path
):
    """Its six people stand with their backs to the camera, so far faces are laid over three."""
    finder = Finder(Pack.load())
    actors = [
        actor_of(finder, None, frames_of(takes_of(person)[0]))
        for person in people_of(shared / "data/essex")[:3]
    ]
    video = cv2.VideoCapture(str(shared / "data/videos/one-by-one-person-detection.mp4"))
    spans, seen = [range(20, 60), range(300, 340), range(780, 820)], {}
    with facespan.Recognizer(tmp_path) as box:
        for number in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT))):
            picture = cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY)
            for actor, span in zip(actors, spans, strict=True):
                if number in span:
                    age = number - span.start
                    step = (22 + 0.3 * age) / WIDTH
                    matrix = BUST.within(Placement(step, 60 + 6 * age + 130j - step * CENTRE))
                    bust = cv2.GaussianBlur(actor.busts[age % len(actor.busts)], (0, 0), 1.2)
                    size = picture.shape[::-1]
                    layer, mask = (
                        cv2.warpAffine(i, matrix.matrix(), size) for i in (bust, OUTLINE)
                    )
                    cv2.copyTo(layer, mask // 255, picture)
            for track in box.process(picture, number / 10):
                seen.setdefault(track.id, []).append(number)
    video.release()
    assert len(seen) == len(spans)
    for numbers, span in zip(seen.values(), spans, strict=True):
        assert numbers == list(range(numbers[0], span.stop))
        assert numbers[0] in span[:10]
