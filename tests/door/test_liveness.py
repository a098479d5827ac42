"""The passive check and the solid turn, on synthetic sheets and on recorded people and prints."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.liveness import (
    attacked,
    first_frames,
    followed,
    pans,
    takes,
    to_and_fro,
    turned_print,
    turning,
    verdicts,
)
from edge.finding.face import TEMPLATE, Face, Placement
from edge.liveness.align import Aligner
from edge.liveness.passive import LONGEST_GAP_S, Liveness
from edge.liveness.signs import FRESH_S
from edge.liveness.solid import Turning
from edge.liveness.weights import PACK_FOLDER
from edge.picture import Picture
from edge.synthetic.camera import smooth_noise
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from tests.tools.command import facespan
from tests.tools.media import scene
from training.liveness.attacks import KINDS, attack

SWEEP = range(-45, 46, 15)


@pytest.fixture(scope="module")
def series(shared):
    return takes(shared / "data/pointing04")


@pytest.fixture(scope="module")
def person(series):
    """Someone who looks from side to side, and ends facing the camera."""
    return to_and_fro(pans(series[0], SWEEP), 16)


def rng(seed=0):
    return np.random.default_rng(seed)


def test_alignment_recovers_a_slant_under_other_light():
    image = cv2.GaussianBlur(smooth_noise(rng(), 12, 48), (0, 0), 0.8)
    matrix = np.array([[1.03, 0.02, -0.5], [-0.01, 0.98, 1.0]])
    slanted = cv2.warpAffine(image, matrix, (48, 48), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    found = Aligner(np.pad(np.ones((36, 36), bool), 6)).match(slanted, 1.2 * image + 0.1)
    assert np.abs((found.matrix - matrix) @ [[6, 42], [6, 42], [1, 1]]).max() < 0.1
    assert found.noise < 0.005 * image.var()


@pytest.mark.parametrize("kind", KINDS)
def test_fc08_a_synthetic_still_is_never_live(kind):
    for seed in DISTINCT[:3]:
        (still,) = followed([render([Figure(seed)])])
        said = verdicts(attacked(rng(seed), still, kind, 30))
        assert len(said) == 30
        assert True not in said


@pytest.mark.parametrize("kind", KINDS)
def test_fc08_a_recorded_still_is_never_live(kind, shared, person):
    for still in (person[-1], first_frames(takes(shared / "data/nuaa_live")[0], 1)[0]):
        clip = attacked(rng(), still, kind, 20)
        assert True not in verdicts(to_and_fro(clip)) + verdicts(to_and_fro(clip, 90), fps=30)


def test_fc08_recorded_prints_are_never_live_nor_solid(shared):
    clips = [first_frames(take) for take in takes(shared / "data/nuaa_prints")]
    said = [verdicts(to_and_fro(clip)) for clip in clips]
    assert not any(True in each for each in said)
    assert sum(each[-1] is False for each in said) >= 0.9 * len(clips)
    assert not any(turning(clip).solid for clip in clips)


@pytest.mark.xfail(strict=True, reason="a video with no edge in view is a person to one camera")
def test_fc08_a_replayed_video_that_fills_the_frame_is_not_live(person):
    replayed = (next(attack(rng(), p.level(0), face, "steady", 1)) for p, face in person)
    assert True not in verdicts(followed(replayed))


@pytest.fixture(scope="module")
def said_of_still_people(shared):
    return [verdicts(to_and_fro(first_frames(take))) for take in takes(shared / "data/nuaa_live")]


def test_recorded_people_become_live_and_are_not_accused(series, said_of_still_people):
    turned = [verdicts(to_and_fro(pans(each, SWEEP)))[-1] for each in series]
    assert turned.count(True) >= 15
    assert sum(True in said for said in said_of_still_people) >= 8
    assert (turned + [said[-1] for said in said_of_still_people]).count(False) <= 1


def test_over_half_of_still_people_are_live_at_the_end(said_of_still_people):
    assert sum(said[-1] is True for said in said_of_still_people) >= 7


@pytest.mark.xfail(reason="7 of 12: cuts, hands and doubtful surroundings end live before the clip")
def test_two_in_three_still_people_are_live_at_the_end(said_of_still_people):
    assert sum(said[-1] is True for said in said_of_still_people) >= 8


@pytest.mark.parametrize("fps", [5, 10, 15, 30])
def test_a_turning_person_is_live_in_grey_at_any_rate(person, fps):
    grey = [(Picture(picture.level(0)), face) for picture, face in person]
    assert verdicts([view for view in grey for _ in range(fps // 5)], fps)[-1] is True


@pytest.mark.parametrize("fps", [5, 30])
def test_live_ends_with_the_first_frame_of_a_print(shared, person, fps):
    before = [view for view in person for _ in range(fps // 5)][:-1]
    for take in takes(shared / "data/nuaa_prints")[::8]:
        said = verdicts(before + first_frames(take), fps)
        assert said[len(before) - 1] is True
        assert True not in said[len(before) :]


@pytest.mark.parametrize("kind", KINDS)
def test_live_lapses_after_a_seamless_swap_to_the_last_frame(person, kind):
    said = verdicts(person + attacked(rng(), person[-1], kind, 25))
    assert said[len(person) - 1] is True
    assert True not in said[len(person) + int(5 * FRESH_S) - 1 :]


@pytest.mark.parametrize("jump_s", [LONGEST_GAP_S + 0.1, -0.1, float("nan")])
def test_live_does_not_survive_a_break_in_time(person, jump_s):
    evidence = Liveness().new_evidence()
    for number, view in enumerate(person):
        evidence.add(*view, number / 5)
    assert evidence.live is True
    evidence.add(*person[-1], number / 5 + jump_s)
    assert evidence.live is None


def test_one_exchange_of_photos_is_not_life(series):
    frontal, turned = pans(series[0], [0, 30])
    assert True not in verdicts([frontal] * 5 + [turned] * 10)


def test_a_face_too_small_to_judge_is_undecided(person):
    small = [
        (Picture(cv2.resize(p.level(0), None, fx=0.25, fy=0.25)), Face(face.points / 4, 1.0))
        for p, face in person
    ]
    assert set(verdicts(small)) == {None}


def test_heads_that_turn_are_solid(series):
    clips = [pans(each, [0, side, 2 * side]) for each in series for side in (-15, 15)]
    assert sum(turning(clip).solid for clip in clips) >= 0.95 * len(clips)
    assert not any(turning(clip[:1] * 3).solid for clip in clips)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_prints_that_turn_as_far_are_not_solid(series, kind):
    for seed, each in enumerate(series[::2]):
        assert not turning(turned_print(rng(seed), pans(each, [0])[0], kind)).solid


def test_two_unrelated_photos_are_not_a_turn(shared, series):
    frontal = first_frames(takes(shared / "data/nuaa_live")[0], 1)
    assert not turning(frontal + pans(series[0], [45])).solid


@given(
    st.sampled_from([0, 255, None]),
    st.integers(2, 200),
    st.floats(0.05, 8),
    st.lists(st.complex_numbers(max_magnitude=300), min_size=4, max_size=6),
)
def test_no_frame_or_place_makes_life_out_of_nothing(grey, side, scale, origins):
    evidence, state = Liveness().new_evidence(), Turning()
    noise = rng(side).integers(0, 256, (side, side), np.uint8)
    picture = Picture(noise if grey is None else np.full_like(noise, grey))
    for number, origin in enumerate(origins):
        face = Face(Placement(scale, origin).place(TEMPLATE[[0, 1, 2, 3, 4, 2, 2]]), 1.0)
        evidence.add(picture, face, number / 5)
        state.add(picture, face)
        assert evidence.live is not True
        assert not state.solid


def test_the_weights_are_small():
    assert sum(file.stat().st_size for file in PACK_FOLDER.iterdir()) < 1_000_000


def test_identify_says_live_on_every_line(tmp_path, shared, person):
    (clip := tmp_path / "clip").mkdir()
    for number, (picture, _) in enumerate(person):
        cv2.imwrite(str(clip / f"{number:02}.png"), picture.level(0))
    cv2.imwrite(str(empty := tmp_path / "empty.png"), scene())
    held = takes(shared / "data/nuaa_prints")[0]
    sources = clip, held, clip / "03.png", empty, tmp_path / "missing.png"
    outcome = facespan(tmp_path / "home", "identify", *sources, "--liveness", "--fps", 5, "--json")
    said = {(record["source"], record["live"]) for record in outcome.records}
    assert said == set(zip(map(str, sources), [True, False, None, None, None], strict=True))
